import { maskSecrets, messageOf, plainText, type GateResult } from '#rules';
import { secretsOfChild, type RunOutcome, type TranscriptEntry } from '#runner/executors';
import { hasCommands, SETUP, Trial, type RepositoryConfig } from '#runner/lanes';
import { sandboxProblem } from '#runner/processes';
import { runningProcesses } from '../lifecycle/process-records.js';
import { indented } from '../words.js';
import { failed, passed, skipped, warning, type Finding, type Machine } from './check.js';
import { throwAwayRun, untilSignalled } from './throw-away-run.js';

const OUTPUT_LINES = 20;

export type Progress = (text: string) => void;

/** Keeps the first line, and under it the last lines of the rest. */
function withEndOfOutput(text: string): string {
  const [first = '', ...rest] = plainText(text).trimEnd().split('\n');
  return rest.length ? `${first}\n${indented(rest.slice(-OUTPUT_LINES).join('\n'), '      | ')}` : first;
}

export const gateSubject = (repository: string, gate: string) =>
  gate === SETUP ? `setup of ${repository}` : `gate ${gate} of ${repository}`;

function judgeGate(repository: string, { name, command, exitCode, output, seconds }: GateResult): Finding {
  const subject = gateSubject(repository, name);
  if (exitCode === 0) return passed(subject, `It passes on the base, in ${seconds} s`);
  const ending = exitCode === null ? 'was killed' : `exited with code ${exitCode}`;
  const fields = name === SETUP ? '"setup"' : `"gates.${name}" or the "setup" that it needs`;
  const fix = `Mend the base, or change ${fields} on the repository ${repository}. Until then, a run fails unless its work makes this pass.`;
  return failed(subject, withEndOfOutput(`On the base, "${command}" ${ending}.\n${output}`), fix, 'gate');
}

function judge({ name, setup }: RepositoryConfig, outcome: RunOutcome, notes: string[]): Finding[] {
  const subject = `lane of ${name}`;
  if (outcome === 'detached') return [failed(subject, 'It was interrupted.', 'Run this again.')];
  const { status, error, evidence } = outcome;
  const faults = error ? [error] : (evidence?.checks ?? []).flatMap((check) => (check.passed ? [] : check.detail));
  const mend = 'Every run in this repository would meet that. Mend it, and run this again.';
  if (status !== 'completed' || !evidence || faults.length)
    return [failed(subject, withEndOfOutput(faults.join(' ')), mend, 'no_lane')];

  const gates = evidence.gates.map((gate) => judgeGate(name, gate));
  const isSetUp = setup && !evidence.gates.some((gate) => gate.name === SETUP);
  // What a gate's failure logs is in that gate's own finding.
  const gaps = new Set(notes.filter((note) => !/^The (gate "|set-up )/.test(note)));
  return [
    passed(subject, `Made at ${evidence.lane.base.slice(0, 10)}${isSetUp ? ', and its set-up passes' : ''}`),
    ...[...gaps].map((gap) => warning(subject, gap, 'Mend that, if agents or gates need it.')),
    ...gates,
  ];
}

async function tryLane(
  trial: Trial,
  config: RepositoryConfig,
  machine: Machine,
  progress: Progress,
  shutdown: AbortSignal,
) {
  const { name, env } = config;
  const isolation = machine.isolation.keptIn(trial.folder);
  if (hasCommands(config) && isolation.isOn(config.isolation) && (await sandboxProblem()))
    return [skipped(`lane of ${name}`, 'It needs the sandbox.')];

  const secrets = [...machine.secrets, ...secretsOfChild(env)];
  const learnSecrets = (more: readonly string[]) => void secrets.push(...more);
  const notes: string[] = [];
  const log = ({ level, source, message }: TranscriptEntry) => {
    if (level === 'warning' && source === 'system') notes.push(message);
  };
  const report = ({ reason }: { reason?: string | undefined }) => reason && progress(`${name}: ${reason}`);
  progress(`${name}: Making a lane.`);
  const outcome = await trial
    .run(config, (lane) =>
      throwAwayRun({ runId: trial.id, lane }, { secrets, learnSecrets, isolation, shutdown, log, report }),
    )
    .catch((error: unknown): RunOutcome =>
      shutdown.aborted ? 'detached' : { status: 'failed', error: messageOf(error) },
    );
  return judge(config, outcome, notes).map((finding) => ({ ...finding, detail: maskSecrets(finding.detail, secrets) }));
}

/** Repositories are checked one at a time, since gates may need the whole machine or a port. */
export function checkLanes(configs: RepositoryConfig[], machine: Machine, progress: Progress): Promise<Finding[]> {
  const { dataDir } = machine.settings;
  return untilSignalled(async (shutdown) => {
    if (!configs.length) return [];
    const trial = new Trial(dataDir, () => runningProcesses(dataDir).some(({ mode }) => mode !== 'server'));
    try {
      const findings: Finding[] = [];
      for (const config of configs) findings.push(...(await tryLane(trial, config, machine, progress, shutdown)));
      return findings;
    } finally {
      await trial.close(configs);
    }
  });
}
