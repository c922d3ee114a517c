import type { Command } from 'commander';
import type { CommandReportDto, Parallax } from '#sdk';

/** A verb that is done by then costs no request. */
const FIRST_REPORT_MS = 1000;
const REPORT_EVERY_MS = 5000;
const ANSWER_WITHIN_MS = 2000;

let unreported: Pick<CommandReportDto, 'verb' | 'flags'> | undefined;

/** The command with those above it, less the program: `card` and `add`. */
export const pathOf = (command: Command): Command[] => (command.parent ? [...pathOf(command.parent), command] : []);

/** Every word comes from the definitions and none from what was typed, so no value can pass for a name. */
export function noteCommand(command: Command): void {
  const path = pathOf(command);
  const flags = path.flatMap((step) =>
    step.options
      .filter((option) => step.getOptionValueSource(option.attributeName()) === 'cli')
      .filter((option) => option.negate === (step.getOptionValue(option.attributeName()) === false))
      .flatMap(({ long, short }) => long ?? short ?? []),
  );
  unreported = { verb: path.map((step) => step.name()).join(' '), flags };
}

/** Keeps the command in the server's live view while the process lives. It never keeps the process alive, nor fails it. */
export function showAsRunning(api: Parallax): void {
  if (!unreported) return;
  const command = { ...unreported, id: crypto.randomUUID() };
  unreported = undefined;
  let isShown = false;

  const report = (hasEnded: boolean) =>
    api.reportCommand({
      body: { ...command, runningMs: Math.round(performance.now()), hasEnded },
      signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
    });
  const reportIn = (delayMs: number) => void setTimeout(() => void keepShown(), delayMs).unref();
  async function keepShown(): Promise<void> {
    try {
      await report(false);
      isShown = true;
    } catch (error) {
      // A server that is older, or refuses the key, would say the same again.
      if (((error as { status?: number }).status ?? 500) < 500) return;
    }
    reportIn(REPORT_EVERY_MS);
  }

  reportIn(FIRST_REPORT_MS);
  process.once('beforeExit', () => void (isShown && report(true).catch(() => undefined)));
}
