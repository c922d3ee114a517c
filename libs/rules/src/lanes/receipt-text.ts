import { counted } from '#wording';
import { inlineCode } from '../markdown/code.js';
import { truncate } from '../text.js';
import type { Receipt } from './receipt.js';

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

/** A line for each kind. It leaves out the runner's folder, since a tracker may be public. */
export function linesOnFiles({ files = [], filesLeft }: Pick<Receipt, 'files' | 'filesLeft'>): string[] {
  const names = files.slice(0, FILES_NAMED).map(({ path }) => inlineCode(truncate(path, 200)));
  const more = files.length > FILES_NAMED ? ` and ${files.length - FILES_NAMED} more` : '';
  return [
    ...(files.length ? [`Files kept with the run's receipt: ${names.join(', ')}${more}`] : []),
    ...(filesLeft ? [`${counted(filesLeft.count, 'file')} left on the runner. The run's receipt says where`] : []),
  ];
}

/** In Markdown, for a tracker or a card. Whatever the agent chose is in code spans. */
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
