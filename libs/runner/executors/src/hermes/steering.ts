import type { RunContext, Steer, SteeringProgress, SteerOutcome } from '../executor.js';
import { notice, warning } from '../run-helpers.js';
import type { Accepted, SentSteer } from './checkpoint.js';
import { runPath, type Gateway, type Reply } from './gateway.js';
import type { WireEvent, WireRun } from './wire.js';

const TOO_OLD = "This agent's Hermes cannot steer a run. That takes 0.21.1 or later.";
const ANSWER_LOST = "Hermes' answer was lost. The text was not sent again, or the agent might have read it twice.";
const NEVER_READ = 'The agent ended its turn without another tool call, so it never read the text.';

/** Passes a person's texts to a running agent, in order and at most once, and finds out what became of each. */
export class Steering {
  private readonly sent: SentSteer[];
  /** The texts that the stream has confirmed. The agent reads them when its next tool call ends. */
  private readonly announced = new Set<SentSteer>();

  constructor(
    private readonly gateway: Gateway,
    private readonly run: RunContext,
    private readonly state: Accepted,
    private readonly save: () => Promise<void>,
  ) {
    this.sent = state.steers ??= [];
    for (const steer of this.sent) if (steer.status === 'sending') this.settle(steer, 'unconfirmed', ANSWER_LOST);
  }

  get progress(): SteeringProgress {
    return {
      obstacle: this.state.canSteer === false ? TOO_OLD : undefined,
      outcomes: this.sent.flatMap(({ status, ...steer }) => (status === 'sending' ? [] : [{ ...steer, status }])),
    };
  }

  /** Returns true when there is something new to report. */
  handle({ event }: WireEvent): boolean {
    if (event === 'run.steered') {
      const steer = this.unread().find((candidate) => !this.announced.has(candidate));
      if (steer) this.announced.add(steer);
    }
    if (event !== 'tool.completed' || this.announced.size === 0) return false;
    for (const steer of this.announced) this.settle(steer, 'delivered');
    this.announced.clear();
    return true;
  }

  async passOn(): Promise<void> {
    for (const steer of this.run.steers) {
      if (!this.sent.some(({ seq }) => seq === steer.seq) && !(await this.send(steer))) return;
    }
  }

  /** Only a build that says whether the turn `completed` also says what text was left unread. */
  conclude(polled: WireRun, lastEvent: WireEvent | undefined): void {
    const leftOver = polled.pending_steer ?? lastEvent?.pending_steer;
    for (const steer of this.unread()) {
      const text = this.run.steers.find(({ seq }) => seq === steer.seq)?.text.trim();
      if (text && leftOver?.includes(text)) this.settle(steer, 'undelivered', NEVER_READ);
      else if (steer.status === 'accepted' && (polled.completed ?? lastEvent?.completed))
        this.settle(steer, 'delivered');
    }
  }

  /** False when it has to be tried again later, and those behind it wait. */
  private async send({ seq, text }: Steer): Promise<boolean> {
    const steer: SentSteer = { seq, status: 'sending' };
    this.sent.push(steer);
    await this.save();
    const body = JSON.stringify({ input: text });
    const reply = await this.gateway.call(runPath(this.state.hermesRunId, 'steer'), {
      body,
      signal: this.run.shutdown,
    });
    if (isTurnedAwayForNow(reply)) {
      this.sent.pop();
      return false;
    }
    this.run.log({ ...notice(text), title: 'Steering' });
    // The stream may have been quicker than the answer.
    if (steer.status === 'delivered') return true;
    if (reply.status === 200) this.settle(steer, 'accepted');
    else if (mayHaveArrived(reply)) this.settle(steer, 'unconfirmed', ANSWER_LOST);
    else this.settle(steer, 'undelivered', `${reply.problem}.`);
    return true;
  }

  private unread(): SentSteer[] {
    return this.sent.filter(({ status }) => status !== 'delivered' && status !== 'undelivered');
  }

  private settle(steer: SentSteer, status: SteerOutcome['status'], detail?: string): void {
    Object.assign(steer, { status, detail });
    if (detail) this.run.log({ ...warning(detail), title: `Steering ${status}` });
  }
}

const isTurnedAwayForNow = ({ status, code }: Reply) =>
  status === 'unsent' || status === 429 || status === 503 || code === 'run_not_accepting_steer';

const mayHaveArrived = ({ status, code }: Reply) =>
  typeof status !== 'number' || (status >= 500 && code !== 'steer_failed');
