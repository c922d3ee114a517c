interface ResumeResult {
  changed?: boolean;
  /** The pauses that are still in force. */
  pauses: { scope: string }[];
}

/** Says what a resume has done. `name` is undefined when the pause of everything was lifted. */
export function describeResume(name: string | undefined, { changed = true, pauses }: ResumeResult): string {
  if (!changed) return `There was no pause of ${name ?? 'everything'} to lift.`;
  if (!name) return pauses.length ? 'Resumed everything but what has a pause of its own.' : 'Resumed everything.';
  return pauses.some(({ scope }) => scope === 'all')
    ? `Lifted the pause of ${name}, but everything is still paused.`
    : `Resumed ${name}.`;
}
