import type { Project } from '#domain/projects';

const PREFIX = 'posted ';

/** The key of an item that no tracker has. */
export const postedKeyOf = ({ uid }: Project, ref: string) => `${PREFIX}${uid} ${ref}`;

export const isPostedKey = (key: string) => key.startsWith(PREFIX);
