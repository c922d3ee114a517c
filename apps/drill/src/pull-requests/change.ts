import type { CoderLaunch, CoderWork, GithubItem, GithubPull } from '#simulators';

/** What can go wrong with a pull request, in the report's words. */
export const TROUBLES = {
  red: 'CI fails on a pull request',
  review: 'a reviewer asks for changes',
  conflict: 'the base gets a conflicting commit',
  race: "a person's broken push races a merge",
};
export type Trouble = keyof typeof TROUBLES;

/** CI fails on a commit that adds this line. */
export const BROKEN = 'broken';
export const MENDED = 'mended\n';

/** One issue that must end in one merged pull request, and what the forge and the agent saw of it. */
export interface Change {
  /** The title of its issue, which every prompt for it repeats. */
  task: string;
  issue: GithubItem;
  troubles: Trouble[];
  /** Those that have happened. */
  met: Set<Trouble>;
  /** More than one is a fault. */
  pulls: GithubPull[];
  launches: CoderLaunch[];
  /** How often the forge was asked to merge it when it was merged already. */
  repeatedMerges: number;
  /** Whether CI had passed on its head when the forge was last asked to merge it. */
  wasGreen?: boolean;
}

/** Each trouble of each change has a file of its own, so a prompt shows which of them the agent is sent to mend. */
export const fileOf = ({ task }: Pick<Change, 'task'>, trouble: Trouble) => `${task.replace(' ', '-')}/${trouble}.txt`;

export const complaintAbout = (path: string) => `Please mend ${path}`;

export const taskIn = (prompt: string) => /^Make (change \d+)\.$/m.exec(prompt)?.[1];

/** The troubles that a prompt tells of. The first run's prompt has none. */
export function troublesIn(change: Change, { prompt }: CoderLaunch): Trouble[] {
  return change.troubles.filter((trouble) => {
    const path = fileOf(change, trouble);
    return prompt.includes(trouble === 'conflict' ? `Expect conflicts in ${path}` : complaintAbout(path));
  });
}

/** The agent first writes the change with its faults, and later mends only those that it is told of. */
export function workOn(change: Change, launch: CoderLaunch): CoderWork {
  const told = troublesIn(change, launch);
  const firstTry: [Trouble, string][] = [
    ['red', change.troubles.includes('red') ? `${BROKEN}\n` : 'sound\n'],
    ['review', 'first try\n'],
    ['conflict', "the agent's\n"],
  ];
  const texts = told.length ? told.map((trouble) => [trouble, MENDED] as const) : firstTry;
  const subject = told.length ? `Mend ${change.task}: ${told.join(', ')}` : `Make ${change.task}`;
  return {
    files: Object.fromEntries(texts.map(([trouble, text]) => [fileOf(change, trouble), text])),
    subject,
    answer: `PARALLAX_SUMMARY: ${subject}.`,
  };
}
