import prettyMilliseconds from 'pretty-ms';

/** Such as `1 run` or `1,200 runs`. */
export const counted = (count: number, noun: string) =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The largest `unitCount` units, such as `4m 12s`. */
export const formatDuration = (ms: number, unitCount = 2) =>
  ms < 1 ? '0s' : prettyMilliseconds(ms, { unitCount, secondsDecimalDigits: 0, hideYear: true });
