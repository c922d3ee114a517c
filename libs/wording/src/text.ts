/** Such as `1 run` or `1,200 runs`. */
export const counted = (count: number, noun: string) =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The options of `pretty-ms` that give the two largest units, such as `4m 12s`. */
export const DURATION_STYLE = { unitCount: 2, secondsDecimalDigits: 0, hideYear: true };
