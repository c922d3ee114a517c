/** Line breaks and tabs show, and so does the selector that makes an emoji of a symbol. */
const INVISIBLE =
  /(?![\n\t]|\r\n|(?<=\p{Extended_Pictographic})\uFE0F)[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

/** Invisible characters could hide part of a text, or reorder it, before the eyes of whoever approves it. */
export const spelledOut = (text: string) =>
  text.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
