/** Counts a noun, as in `1 run` or `1,200 runs`. */
export const counted = (count: number, noun: string) =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The options of `pretty-ms` that give the two largest units, such as `4m 12s`. */
export const DURATION_STYLE = { unitCount: 2, secondsDecimalDigits: 0, hideYear: true };

const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

export function formatSize(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${UNITS[power]}`;
}

/** Matches invisible characters, except line breaks, tabs and the selector that turns a symbol into an emoji. */
const INVISIBLE =
  /(?![\n\t]|\r\n|(?<=\p{Extended_Pictographic})\uFE0F)[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

/** Writes invisible characters as escapes, since they could hide or reorder part of a text that someone approves. */
export const spelledOut = (text: string) =>
  text.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
