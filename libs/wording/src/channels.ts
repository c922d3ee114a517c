/** Whether a message's wait is one that ends by itself within moments. */
export const isPassingWait = ({ code }: { code: string }) => code === 'routing' || code === 'next';
