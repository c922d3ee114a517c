const ESC = '\u001B';
const BELL = '\u0007';

// No sequence's body may hold an escape character, so one that never ends costs a single pass.
const END = String.raw`(?:${BELL}|${ESC}\\)`;
const BODY = `[^${BELL}${ESC}\n]*`;
const TO_LINE_START = new RegExp(String.raw`${ESC}\[(?:[01]?G|2K)`, 'g');
const STYLE_OR_MOVE = new RegExp(String.raw`(?:${ESC}\[|\u009B)[0-?]*[ -/]*[@-~]`, 'g');
const LINK = new RegExp(String.raw`${ESC}\]8;[\w=:-]*;(${BODY})${END}(${BODY})${ESC}\]8;;${END}`, 'g');
const OTHER_SEQUENCE = new RegExp(String.raw`${ESC}(?:[\]PX^_]${BODY}${END}|[ -/]*[0-~])`, 'g');
const CONTROL = /(?![\t\n])\p{Cc}|\uFEFF/gu;

function afterBackspaces(line: string): string {
  if (!line.includes('\b')) return line;
  const kept: string[] = [];
  for (const character of line) {
    if (character === '\b') kept.pop();
    else kept.push(character);
  }
  return kept.join('');
}

/** A progress line is redrawn after each carriage return, and its last drawing is the one that counts. */
const lastRedraw = (line: string) => line.split('\r').findLast((drawing) => drawing.trim()) ?? '';

/** A program's output without colours, control characters and overwritten text. A terminal link keeps its address. */
export function plainText(output: string): string {
  return output
    .replace(TO_LINE_START, '\r')
    .replace(STYLE_OR_MOVE, '')
    .replace(LINK, (_, address: string, text: string) => (text === address ? text : `${text} (${address})`))
    .replace(OTHER_SEQUENCE, '')
    .split('\n')
    .map((line) => afterBackspaces(lastRedraw(line)))
    .join('\n')
    .replace(CONTROL, '');
}

/** Masks output that `plainText` will read. A colour code inside a secret hides it from `mask` until the code is removed. */
export function maskOutput(output: string, mask: (text: string) => string): string {
  const masked = mask(output);
  const plain = plainText(masked);
  const maskedPlain = plain === masked ? plain : mask(plain);
  return maskedPlain === plain ? masked : maskedPlain;
}
