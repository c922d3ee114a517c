import { descriptionOf, type Task } from '#descriptions';

const YOUR_TOOLS = "the tool or the API of the repository's host";

/** The wording for a source that gives none of its own. It names no program, since an agent may have any. */
const GENERAL: Record<Task, string> = {
  readTicket: 'If you have a tool or a token for its tracker, fetch its discussion and whatever it links to.',
  searchTickets: 'search the tracker, if you can,',
  readPullRequest: `Fetch it yourself, with ${YOUR_TOOLS}: the description, the reviews and the discussion, the change, the comments on lines, and the checks.`,
  openPullRequest: `with ${YOUR_TOOLS}`,
  submitReview: `with ${YOUR_TOOLS}, as an approval, a request for changes or a comment`,
  requestReview: `by requesting a review from {{review.author}} with ${YOUR_TOOLS}`,
  listLabels: 'on the tracker',
};

export const HOW_TO_VARIABLES = Object.keys(GENERAL).map((task) => `howTo.${task}`);

const HOW_TO = new RegExp(String.raw`\{\{\s*howTo\.(${Object.keys(GENERAL).join('|')})\s*\}\}`, 'g');

/** Replaces each `{{howTo.…}}` with the source's own instructions, which may hold other variables. */
export function withHowTos(template: string, provider: unknown): string {
  const own = descriptionOf(provider)?.howTo;
  return template.replace(HOW_TO, (_written, task: Task) => own?.[task] ?? GENERAL[task]);
}
