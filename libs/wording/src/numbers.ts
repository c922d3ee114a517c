/** A number, or the sentence that says why the text is none. */
export type NumberReading = { value: number; problem?: undefined } | { value?: undefined; problem: string };

const PLAIN = /^[+-]?(\d+\.?\d*|\.\d+)$/;

/** Thousands are grouped with one kind of separator, as in `5,000,000` or `5 000 000`. */
const GROUPED = /^[+-]?[1-9]\d{0,2}([,_'\s])\d{3}(\1\d{3})*(\.\d*)?$/;

/** Much of the world writes one thousand as `1.000`. */
const POINT_OR_THOUSANDS = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;

/** A double holds this many digits exactly. */
const MOST_DIGITS = 15;

function whyUnreadable(text: string): string {
  if (!/\d/.test(text)) return 'is not a number.';
  if (/\de[+-]?\d/i.test(text)) return 'has an exponent. Write the number out in digits.';
  if (/[^\d.,_'\s+-]/.test(text)) return 'has a letter or a symbol. Write the number out in digits, with no unit.';
  if (/.[+-]/.test(text)) return 'has a sign that is not at its start.';
  return 'has unclear separators. Use commas between thousands and a point before a fraction, as in 1,234.5.';
}

/** Reads a number as a person typed it. Text that could mean two numbers is refused, never guessed at. */
export function readNumber(typed: string): NumberReading {
  const text = typed.trim();
  const refusal = (why: string) => ({ problem: `“${text}” ${why}` });
  if (POINT_OR_THOUSANDS.test(text)) {
    const fraction = text.endsWith('0') ? String(Number(text)) : `${text}0`;
    return refusal(`could mean two numbers. Write ${text.replace('.', '')} or ${fraction}.`);
  }
  if (!PLAIN.test(text) && !GROUPED.test(text)) return refusal(whyUnreadable(text));
  if (text.replace(/\D/g, '').replace(/^0+/, '').length > MOST_DIGITS)
    return refusal(`has more than ${MOST_DIGITS} digits.`);
  return { value: Number(text.replace(/[^\d.-]/g, '')) };
}
