import { z } from 'zod';
import { parseJson } from '../lenient.js';

const tallySchema = z.object({
  toolsStarted: z.number(),
  toolsDone: z.number(),
  /** Characters of the agent's text, blanks not counted, in the stretch between two tool results that borders the gap. */
  said: z.number(),
});

/** How far a transcript has come, in the stream and in terms that the session's messages share. Its JSON is the cursor. */
const placeSchema = z.object({
  eventId: z.string().optional(),
  /** The counts up to the first gap in the stream. */
  before: tallySchema,
  /** The counts since the last gap, if the stream went on after one. */
  after: tallySchema.optional(),
  isFilled: z.boolean().optional(),
});

export type Tally = z.output<typeof tallySchema>;
export type TranscriptPlace = z.output<typeof placeSchema>;

export const emptyTally = (): Tally => ({ toolsStarted: 0, toolsDone: 0, said: 0 });

/** The stream and the session differ in the blanks around a text. */
export const withoutBlanks = (text: string) => text.replace(/\s+/g, '');

export const lengthWithoutBlanks = (text: string) => withoutBlanks(text).length;

export function placeAt(cursor: string | undefined): TranscriptPlace {
  return placeSchema.safeParse(parseJson(cursor ?? '')).data ?? { before: emptyTally() };
}
