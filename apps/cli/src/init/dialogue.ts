import * as clack from '@clack/prompts';
import { SetupError } from '#platform/config';
import { printable } from '#rules';

export interface Choice {
  value: string;
  label?: string;
  hint?: string;
}

/** Returns what is wrong with an answer, if anything. */
export type Validate = (answer: string) => string | undefined;

/** With nobody to ask, each question is answered by its default at once. */
export interface Dialogue {
  readonly canAsk: boolean;
  say(text: string): void;
  /** Says what is being waited for. */
  note(text: string): void;
  warn(text: string): void;
  /** Shows the problem, so that the person can answer differently. With nobody to ask, it throws. */
  refuse(problem: string): void;
  /** The answer is trimmed. A blank answer is not validated. */
  text(question: string, options?: { initial?: string | undefined; validate?: Validate }): Promise<string>;
  secret(question: string): Promise<string>;
  choose(question: string, choices: Choice[], initial: string): Promise<string>;
  chooseMany(question: string, choices: Choice[], initial: string[]): Promise<string[]>;
  end(text: string): void;
}

const writeTo = (stream: NodeJS.WriteStream, text: string) => void stream.write(`${printable(text)}\n`);

const unattended: Dialogue = {
  canAsk: false,
  say: (text) => writeTo(process.stdout, text),
  note: (text) => writeTo(process.stdout, text),
  warn: (text) => writeTo(process.stderr, `Warning: ${text}`),
  refuse(problem) {
    throw new SetupError(`${problem}\nNothing was written.`);
  },
  text: (_question, { initial = '' } = {}) => Promise.resolve(initial),
  secret: () => Promise.resolve(''),
  choose: (_question, _choices, initial) => Promise.resolve(initial),
  chooseMany: (_question, _choices, initial) => Promise.resolve(initial),
  end: (text) => writeTo(process.stdout, `\n${text}`),
};

export class Canceled extends SetupError {}

async function answerTo<Answer>(prompt: Promise<Answer | symbol>): Promise<Answer> {
  const answer = await prompt;
  if (typeof answer === 'symbol') throw new Canceled('Canceled. Nothing was written.');
  return answer;
}

const optionsOf = (choices: Choice[]) =>
  choices.map(({ value, label = value, hint }) => ({ value, label: printable(label), hint: hint && printable(hint) }));

const inTerminal: Dialogue = {
  canAsk: true,
  say: (text) => clack.log.success(printable(text)),
  note: (text) => clack.log.step(printable(text)),
  warn: (text) => clack.log.warn(printable(text)),
  refuse: (problem) => clack.log.error(printable(problem)),
  async text(question, { initial, validate } = {}) {
    const unlessBlank = (answer = '') => (answer.trim() ? validate?.(answer.trim()) : undefined);
    return (
      await answerTo<string>(clack.text({ message: printable(question), initialValue: initial, validate: unlessBlank }))
    ).trim();
  },
  secret: async (message) => ((await answerTo<string | undefined>(clack.password({ message }))) ?? '').trim(),
  choose: (message, choices, initialValue) =>
    answerTo<string>(clack.select({ message, options: optionsOf(choices), initialValue })),
  chooseMany: (message, choices, initialValues) =>
    answerTo<string[]>(clack.multiselect({ message, options: optionsOf(choices), initialValues, required: false })),
  end(text) {
    clack.outro('Done');
    writeTo(process.stdout, text);
  },
};

export function openDialogue(isUnattended: boolean, title: string): Dialogue {
  if (isUnattended || !process.stdin.isTTY || !process.stdout.isTTY) return unattended;
  clack.intro(printable(title));
  return inTerminal;
}
