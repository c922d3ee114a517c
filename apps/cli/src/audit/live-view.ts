import type { Command } from 'commander';
import type { CommandReportDto, Parallax } from '#sdk';

/** A verb that ends within this time is never reported, and so costs no request. */
const FIRST_REPORT_MS = 1000;
const REPORT_EVERY_MS = 5000;
const ANSWER_WITHIN_MS = 2000;

let unreported: Pick<CommandReportDto, 'verb' | 'flags'> | undefined;

/** The command and its parents, without the program: `card` and `add`. */
const pathOf = (command: Command): Command[] => (command.parent ? [...pathOf(command.parent), command] : []);

/** The verb's full name, such as `card add`. */
export const fullNameOf = (command: Command) =>
  pathOf(command)
    .map((step) => step.name())
    .join(' ');

/** Notes the verb and its flags for the live view. Names come from the definitions, so no typed value can leak. */
export function noteCommand(command: Command): void {
  const flags = pathOf(command).flatMap((step) =>
    step.options
      .filter((option) => step.getOptionValueSource(option.attributeName()) === 'cli')
      .filter((option) => option.negate === (step.getOptionValue(option.attributeName()) === false))
      .flatMap(({ long, short }) => long ?? short ?? []),
  );
  unreported = { verb: fullNameOf(command), flags };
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
      // A server that refused this report would refuse the next one too.
      if (((error as { status?: number }).status ?? 500) < 500) return;
    }
    reportIn(REPORT_EVERY_MS);
  }

  reportIn(FIRST_REPORT_MS);
  process.once('beforeExit', () => void (isShown && report(true).catch(() => undefined)));
}
