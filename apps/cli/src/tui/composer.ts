import { keepingKeys, type Parallax } from '#sdk';
import { describeFailure } from '../failure.js';
import { Line } from './line.js';
import { DEAL_WITH_IT_ELSEWHERE, type Need } from './needs.js';
import { Scroll } from './scroll.js';
import type { TuiState } from './state.js';

/** What the person types: a draft for each place, slash commands, and sending. */
export class Composer {
  private readonly lines = new Map<string, Line>();
  private readonly sender: Parallax;
  private sending = Promise.resolve();

  constructor(
    private readonly api: Parallax,
    private readonly state: TuiState,
  ) {
    this.sender = keepingKeys(api);
  }

  /** Each place has a line of its own, so words meant for one never go to another. */
  get line(): Line {
    const line = this.lines.get(this.state.selected) ?? new Line();
    this.lines.set(this.state.selected, line);
    return line;
  }

  /** Lines go out in the order typed. One that fails is put back where it was typed. */
  submit(): void {
    const { line } = this;
    const { text } = line;
    const { selected, need, isOnChannel } = this.state;
    if (!text.trim()) return;
    line.text = '';
    const [, command = '', rest = ''] = /^\/(\w+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
    const word = command.toLowerCase();
    const act = () => {
      if (word === 'join' && rest) return this.state.join(rest);
      return isOnChannel ? this.send(selected, text) : this.answer(need, word, rest);
    };
    this.sending = this.sending.then(act).catch((error: unknown) => {
      line.text = line.text ? `${text}\n${line.text}` : text;
      this.state.setNotice([describeFailure(error), 'red']);
    });
  }

  /** Resolves once every line that was entered has been dealt with. */
  sent(): Promise<void> {
    return this.sending;
  }

  /** A message that is sent again after a lost answer has the same key, and so is posted once. */
  private async send(to: string, body: string): Promise<void> {
    const { state } = this;
    await this.sender.sendMessage({ path: { name: to }, body: { body } });
    state.scroll = new Scroll();
    state.setNotice(state.showsRun && state.agent ? [`Sent to ${to}.`, 'green'] : undefined);
  }

  private async answer(need: Need | undefined, word: string, text: string): Promise<void> {
    if (!need) throw new Error('This no longer waits for an answer.');
    const answer = need.answers.get(word);
    if (!answer) throw new Error(`Not sent. ${need.hint ? `Answer with ${need.hint}` : DEAL_WITH_IT_ELSEWHERE}`);
    await answer(this.api, text);
    this.state.setNotice([`Answered "${word}": ${need.title}`, 'green']);
  }
}
