import { counted } from '#wording';
import { codeBlock, inlineCode } from '../markdown/code.js';
import { truncate } from '../text.js';
import type { GateResult, Receipt } from './receipt.js';
import { plainText } from '../answer/plain-text.js';

const HEADINGS = { verified: 'Verified', failed: 'Not verified', unverified: 'Unverified', pending: 'Checked so far' };

const gateEnding = (exitCode: number | null) => (exitCode === null ? 'killed' : `exit ${exitCode}`);

function workIn({ lane, commits, diff }: Receipt): string | undefined {
  if (!lane?.branch || !diff || !commits.length) return undefined;
  const size = `${counted(diff.filesChanged, 'file')}, +${diff.added} −${diff.removed}`;
  return `${counted(commits.length, 'commit')} on ${inlineCode(lane.branch)}, up to ${inlineCode(lane.commit.slice(0, 10))}: ${size}`;
}

function usageIn({ model, turns, inputTokens, outputTokens, costUsd }: Receipt): string {
  const tokens = (inputTokens ?? 0) + (outputTokens ?? 0);
  return [
    model && inlineCode(model),
    turns && counted(turns, 'turn'),
    tokens && counted(tokens, 'token'),
    costUsd && `$${costUsd.toFixed(costUsd < 0.01 ? 4 : 2)}`,
  ]
    .filter(Boolean)
    .join(', ');
}

const FILES_NAMED = 5;

/** One line for kept files, and one for files left on the runner. The folder is not named, since a tracker may be public. */
export function linesOnFiles({ files = [], filesLeft }: Pick<Receipt, 'files' | 'filesLeft'>): string[] {
  const names = files.slice(0, FILES_NAMED).map(({ path }) => inlineCode(truncate(path, 200)));
  const more = files.length > FILES_NAMED ? ` and ${files.length - FILES_NAMED} more` : '';
  return [
    ...(files.length ? [`Files kept with the run's receipt: ${names.join(', ')}${more}`] : []),
    ...(filesLeft ? [`${counted(filesLeft.count, 'file')} left on the runner. The run's receipt says where`] : []),
  ];
}

/** Summarises a receipt in Markdown, for a tracker or a card. Any text that the agent chose is put in code spans. */
export function summariseReceipt(receipt: Receipt): string {
  const { verdict, checks, gates, claims, pullRequest, followUps, unchecked = [] } = receipt;
  const mark = (passed: boolean) => (passed ? '✓' : '✗');
  const fixes = followUps.filter(({ kind }) => kind === 'fix').length;
  const lines = [
    workIn(receipt),
    ...linesOnFiles(receipt),
    pullRequest && `Pull request ${pullRequest.url}`,
    checks.length && `Checks: ${checks.map(({ name, passed }) => `${mark(passed)} ${name}`).join(', ')}`,
    ...gates.map(
      ({ name, command, exitCode, failsOnBase }) =>
        `${mark(exitCode === 0)} Gate ${inlineCode(name)}: ${inlineCode(command)}, ${gateEnding(exitCode)}${failsOnBase ? ', already fails on the base' : ''}`,
    ),
    ...claims.map(({ text, verdict }) => `Claim ${inlineCode(text)}: ${verdict}`),
    ...unchecked.map((why) => `Not checked: ${inlineCode(why)}`),
    fixes && `Sent back ${counted(fixes, 'time')}`,
    usageIn(receipt),
  ].filter(Boolean);
  const heading = `**${HEADINGS[verdict]}**${verdict === 'unverified' && !unchecked.length ? ': nothing was checked.' : ''}`;
  return [heading, lines.map((line) => `- ${line}`).join('\n')].filter(Boolean).join('\n\n');
}

const MOST_GATES = 3;
const MOST_LINES = 30;
const MOST_CHARACTERS = 2000;

function endOf(text: string): string {
  const end = text.split('\n').slice(-MOST_LINES).join('\n').slice(-MOST_CHARACTERS).toWellFormed();
  return end.length < text.length ? `…${end}` : end;
}

/** Markdown paragraphs that show how the failed gates' output ends. The output was masked when it was reported. */
export function failedGateOutputs(gates: GateResult[]): string[] {
  const failed = gates
    .filter(({ exitCode }) => exitCode !== 0)
    .map(({ name, output }) => ({ name, text: plainText(output).trimEnd() }))
    .filter(({ text }) => text);
  const shown = failed
    .slice(0, MOST_GATES)
    .map(({ name, text }) => `The output of ${inlineCode(name)} ends:\n\n${codeBlock(endOf(text))}`);
  const others = failed.length - shown.length;
  return others ? [...shown, `The run's receipt has the output of ${counted(others, 'more failed gate')}.`] : shown;
}
