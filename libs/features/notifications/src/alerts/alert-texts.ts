import type { AlertType } from '#rules';

interface AlertText {
  raised: (name: string) => string;
  /** Also said when the subject is gone, such as a run that ended or a runner that was forgotten. */
  recovered: (name: string) => string;
  advice: string;
}

export const ALERT_TEXTS: Record<AlertType, AlertText> = {
  'runner.stale': {
    raised: (name) => `Runner ${name} is out of contact`,
    recovered: (name) => `Runner ${name} is no longer out of contact`,
    advice: 'Its work waits. On its machine, see: parallax runner status',
  },
  'hermes.down': {
    raised: (name) => `Hermes does not answer on ${name}`,
    recovered: (name) => `Hermes is no longer down on ${name}`,
    advice: 'Its runs wait. On that machine, see: parallax preflight',
  },
  'tracker.refused': {
    raised: (name) => `The tracker refuses the token of ${name}`,
    recovered: (name) => `The token of ${name} is no longer refused`,
    advice: 'Changes are picked up once the project has a token that works.',
  },
  'effects.failing': {
    raised: (name) => `Results cannot be written back to ${name}`,
    recovered: (name) => `Writes to ${name} are no longer failing`,
    advice: 'Mend the cause. Then the failed writes can be sent again, without running any agent.',
  },
  'deliveries.failing': {
    raised: (name) => `Deliveries to ${name} are failing`,
    recovered: (name) => `Deliveries to ${name} are no longer failing`,
    advice: 'See each attempt with: parallax deliveries',
  },
  'agent.backed_off': {
    raised: (name) => `${name} is backed off`,
    recovered: (name) => `${name} is no longer backed off`,
    advice: 'Its line waits while it rests. Resume it to end the rest now.',
  },
  'schedule.overdue': {
    raised: (name) => `${name} is overdue`,
    recovered: (name) => `${name} is no longer overdue`,
    advice: 'It is tried until it happens. For the cause, see: parallax status',
  },
  'queue.paused': {
    raised: (name) => `The queue "${name}" is paused`,
    recovered: (name) => `The queue "${name}" is no longer paused`,
    advice: 'Its work waits, and nothing is lost. Resume it in Bull Board, at /queues.',
  },
  'disk.full': {
    raised: (name) => `The disk of ${name} is full`,
    recovered: (name) => `The disk of ${name} is no longer full`,
    advice: 'Nothing is lost. Make room on that disk, and work goes on by itself.',
  },
  'run.stalled': {
    raised: (name) => `The run of ${name} makes no progress`,
    recovered: (name) => `The run of ${name} is no longer stalled`,
    advice: 'It keeps its agent until it ends or is canceled.',
  },
};
