import type { Key } from 'node:readline';
import type { Command } from 'commander';
import { createElement } from 'react';
import { noteCommand } from '../audit/live-view.js';
import { Session } from '../client/session.js';
import { STOP_SIGNALS } from '../signals.js';
import { Composer } from './composer.js';
import { readFleet, watchFleet } from './fleet.js';
import { readKeys } from './line.js';
import { passagesOf } from './pane.js';
import { Screen } from './screen.js';
import { Scroll } from './scroll.js';
import { TuiState } from './state.js';
import { isLargeEnough, View } from './view.js';

/** Handles a key. No single key answers a need, since that takes a typed command. */
function press(state: TuiState, composer: Composer, typed: string, key: Key, quit: () => void): void {
  const chord = `${key.ctrl ? '^' : ''}${key.name}`;
  const back = state.isOnChannel ? 1 : -1;
  state.notice = undefined;
  if (chord === '^c' || (chord === '^d' && !composer.line.text)) quit();
  else if (!isLargeEnough() || chord === '^z') return;
  else if (chord === 'up' || chord === '^p') state.move(-1);
  else if (chord === 'down' || chord === '^n') state.move(1);
  else if (chord === '^g') state.goToNextNeed();
  else if (chord === 'tab') state.toggleRun();
  else if (chord === 'pageup') state.scroll.turnPage(back, passagesOf(state));
  else if (chord === 'pagedown') state.scroll.turnPage(-back, passagesOf(state));
  else if (chord === 'escape') state.scroll = new Scroll();
  else if (chord === 'enter' || (chord === 'return' && key.meta)) composer.line.insert('\n');
  else if (chord === 'return') composer.submit();
  else composer.line.press(typed, key);
}

async function runUntilQuit({ api }: Session, channel: string | undefined): Promise<void> {
  const redraw = (): void => screen.draw();
  const state = new TuiState(api, await readFleet(api), redraw);
  const composer = new Composer(api, state);
  const screen = new Screen(() => createElement(View, { state, line: composer.line, redraw }));
  if (channel) await state.join(channel);
  await new Promise<void>((quit, fail) => {
    process.once('uncaughtException', fail);
    for (const signal of STOP_SIGNALS) process.on(signal, () => quit());
    // A terminal can close without a signal reaching this process. Restoring it then fails, which must not prevent the exit.
    process.stdin.on('end', quit).on('error', () => quit());
    screen.open();
    readKeys(
      (typed, key) => press(state, composer, typed, key, quit),
      (text) => composer.line.insert(text),
    );
    process.stdin.on('keypress', redraw);
    watchFleet(api, {
      onFleet: (fleet) => state.setFleet(fleet),
      onConnection: (isConnected) => state.setConnected(isConnected),
    }).catch(fail);
  }).finally(() => screen.close());
  await composer.sent();
}

/** The terminal UI is not bundled, so it makes its own session, whose errors are of the classes that it knows. */
export async function runTui(command: Command, channel: string | undefined): Promise<never> {
  noteCommand(command);
  const session = new Session();
  await runUntilQuit(session, channel).catch((error: unknown) => {
    throw session.withAdvice(error);
  });
  // The open streams would otherwise keep the process alive.
  process.exit();
}
