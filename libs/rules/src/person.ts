import { z } from 'zod';
import { nameOfActor, ROLES, spelledOut } from '#wording';
import { accountsSchema } from './accounts.js';

export const LONGEST_NAME = 100;
export const LONGEST_EMAIL = 254;

/** Only ASCII passes, so no two different addresses become one in lower case. */
export const emailSchema = z
  .email({ pattern: z.regexes.html5Email, error: 'must be an email address, such as mara@example.com' })
  .max(LONGEST_EMAIL)
  .toLowerCase();

export const personNameSchema = z
  .string()
  .trim()
  .normalize()
  .min(1, { error: 'must not be blank', abort: true })
  .max(LONGEST_NAME)
  // Persian and Indic names are spelled with the two joiners.
  .refine(
    (name) => !/[\n\t]/.test(name) && isVisible(name.replace(/\u200c|\u200d/g, '')),
    'must be one line of visible text',
  )
  .refine((name) => nameOfActor(name) === name, 'must not hold the id of a key or a person');

const isVisible = (text: string) => !!text && spelledOut(text) === text;

export const personSchema = z.strictObject({
  name: personNameSchema,
  email: emailSchema,
  role: z.enum(ROLES),
  accounts: accountsSchema,
});

export type PersonFields = z.output<typeof personSchema>;
