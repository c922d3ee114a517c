import { MARKERS } from '#rules';
import { answerTo, type Trigger, type World } from './world.js';

export const EXAMPLES = 5;

export interface Finding {
  name: string;
  count: number;
  /** The first few tasks that have this fault. */
  examples: string[];
}

/** Counts the tasks that have a fault. */
export function findingAmong<Task extends { task: string }>(
  all: Task[],
  name: string,
  isFaulty: (one: Task) => boolean,
): Finding {
  const tasks = all.filter(isFaulty).map(({ task }) => task);
  return { name, count: tasks.length, examples: tasks.slice(0, EXAMPLES) };
}

/** Judges the drill only by what the trackers and Hermes saw, never by what the product reports. */
export function audit({ triggers, hermes }: World): Finding[] {
  const all = [...triggers.values()];
  const among = (name: string, isFaulty: (trigger: Trigger) => boolean) => findingAmong(all, name, isFaulty);
  const counted = (name: string, count: number): Finding => ({ name, count, examples: [] });
  const asked = all.flatMap(({ runs, agent }) => runs.filter(({ profile }) => profile === agent));
  return [
    among('runs lost', ({ runs }) => runs.length === 0),
    among('runs doubled', ({ runs }) => runs.length > 1),
    counted('runs that nobody asked for', hermes.runs.length - asked.length),
    counted('overlaps on one agent', hermes.overlaps),
    among('comments lost', ({ item, task }) => !item.comments.some(({ body }) => body.includes(answerTo(task)))),
    among('comments doubled', ({ item }) => item.comments.length > 1),
    among('markers left in progress', ({ item }) => item.labels.includes(MARKERS.inProgress)),
    among('items not marked done', ({ item }) => !item.labels.includes(MARKERS.done)),
  ];
}
