/** How long a project, route or workflow may be away and still go on where it left off. Parked work waits as long. */
export const LONGEST_ABSENCE_DAYS = 30;

export const LONGEST_ABSENCE_MS = LONGEST_ABSENCE_DAYS * 86_400_000;

export const isRecentAbsence = (since: Date) => Date.now() - since.getTime() < LONGEST_ABSENCE_MS;
