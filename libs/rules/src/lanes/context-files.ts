import { z } from 'zod';
import { cleanText, clipToLine } from '../text.js';

/** In a lane agent's environment, it names the folder of the run's context files. */
export const CONTEXT_VARIABLE = 'PARALLAX_CONTEXT';

/** For the files that a request carries. They are stored with the run, and in the runner's journal. */
export const CONTEXT_LIMITS = { files: 50, charactersEach: 200_000, charactersInAll: 1_000_000 };

const LONGEST_NAME = 100;
const LONGEST_DESCRIPTION = 200;

/** A name without a slash or a leading dot cannot lead out of the folder. */
export const contextFileNameSchema = z
  .string()
  .max(LONGEST_NAME + 10)
  .regex(/^[a-z0-9][a-z0-9._-]*$/);

export const contextFileSchema = z.object({
  name: contextFileNameSchema,
  about: z.string().describe('What the file holds. The prompt lists it beside the name.'),
  text: z.string(),
});
export type ContextFile = z.output<typeof contextFileSchema>;

/**
 * Makes any files fit to be a run's `contextFiles`. Names become safe and distinct, and a text that is too long loses its
 * middle. Files past the limits are left out, and a last file names them. So put the important ones first.
 */
export function fitContextFiles(files: readonly ContextFile[]): ContextFile[] {
  const { files: most, charactersEach, charactersInAll } = CONTEXT_LIMITS;
  const fitted: ContextFile[] = [];
  const add = ({ name, about, text }: ContextFile) =>
    fitted.push({
      name: freeFileName(name, fitted),
      about: cleanText(clipToLine(about, LONGEST_DESCRIPTION)),
      text: cleanText(text),
    });
  const leftOut: string[] = [];
  let room = charactersInAll;
  for (const file of files) {
    const text = withoutMiddle(file.text, charactersEach);
    if (fitted.length >= most || text.length > room) leftOut.push(clipToLine(file.name, LONGEST_NAME));
    else {
      add({ ...file, text });
      room -= text.length;
    }
  }
  const about = `The names of ${leftOut.length} more file(s), for which there was no room.`;
  if (leftOut.length) add({ name: 'left-out.txt', about, text: withoutMiddle(leftOut.join('\n'), 10_000) });
  return fitted;
}

/** A safe name, as close to `wanted` as it can be, that none of the files has. */
export function freeFileName(wanted: string, files: readonly { name: string }[]): string {
  const safe =
    wanted
      .toLowerCase()
      .replace(/[^a-z0-9._]+/g, '-')
      .slice(-LONGEST_NAME)
      .replace(/^[._-]+/, '') || 'file';
  let name = safe;
  for (let nth = 2; files.some((file) => file.name === name); nth++) name = safe.replace(/(\.\w+)?$/, `-${nth}$1`);
  return name;
}

function withoutMiddle(text: string, longest: number): string {
  if (text.length <= longest) return text;
  const half = Math.floor(longest / 2) - 50;
  return `${text.slice(0, half)}\n\n[${text.length - 2 * half} characters are left out here.]\n\n${text.slice(-half)}`;
}
