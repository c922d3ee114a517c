import type { Receipt } from '#sdk';
import { formatSize } from '#wording';
import { indented } from '../../words.js';
import type { Session } from './verb.js';

const OUTPUT_LINES = 20;

const ending = (exitCode: number | null) => (exitCode === null ? 'killed' : `exit ${exitCode}`);

export function describeFilesLeft({ count, folder, reason, paths }: NonNullable<Receipt['filesLeft']>): string {
  const list = [...paths, ...(count > paths.length ? ['…'] : [])].join('\n');
  return `${count} file(s) stayed on the runner, in ${folder}. ${reason}\n${indented(list)}`;
}

export function describeReceipt({ out, commandLine }: Session, receipt: Receipt, runId: string) {
  const { verdict, lane, diff, commits, pullRequest, checks, gates, claims, followUps, merges = [] } = receipt;
  return [
    out.fields({
      Verdict:
        verdict === 'unverified' ? `unverified: ${receipt.unchecked?.join(' ') ?? 'nothing was checked'}` : verdict,
      Lane:
        lane &&
        `${lane.branch ?? 'read-only'} in ${lane.repository}, at ${lane.commit.slice(0, 10)}${lane.isPushed ? ', pushed' : ''}`,
      Diff: diff && `${diff.filesChanged} file(s), +${diff.added} -${diff.removed}`,
      'Pull request': pullRequest?.url,
    }),
    out.table(
      merges,
      [
        ['card', (merge) => merge.ref],
        ['branch', (merge) => merge.branch],
        ['merge', (merge) => merge.status.replace('_', ' ') + (merge.wasRebased ? ', rebased' : '')],
      ],
      ({ conflicts }) => conflicts.join(', '),
    ),
    out.table(commits, [
      ['commit', (commit) => commit.sha.slice(0, 10)],
      ['subject', (commit) => commit.subject, 'clip'],
    ]),
    out.table(receipt.files ?? [], [
      ['file', (file) => file.path],
      ['size', (file) => formatSize(file.bytes) + (file.isMasked ? ', with a secret masked' : '')],
    ]),
    receipt.files && `Save them with: ${commandLine(`files ${runId}`)}`,
    receipt.filesLeft && describeFilesLeft(receipt.filesLeft),
    out.table(
      checks,
      [
        ['check', (check) => check.name],
        ['result', (check) => (check.passed ? 'passed' : 'FAILED')],
      ],
      ({ passed, detail }) => (passed ? null : detail),
    ),
    out.table(gates, [
      ['gate', (gate) => gate.name],
      ['result', (gate) => ending(gate.exitCode) + (gate.failsOnBase ? ', already fails on the base' : '')],
      ['command', (gate) => gate.command, 'clip'],
    ]),
    ...gates.map(
      ({ name, exitCode, output }) =>
        exitCode !== 0 && `END OF ${name}\n${indented(output.trimEnd().split('\n').slice(-OUTPUT_LINES).join('\n'))}`,
    ),
    out.table(claims, [
      ['claim', (claim) => claim.text, 'clip'],
      ['verdict', (claim) => claim.verdict],
      ['why', (claim) => claim.detail, 'clip'],
    ]),
    out.table(followUps, [
      ['then', (followUp) => followUp.kind],
      ['agent', (followUp) => followUp.agentProfile],
      ['run', (followUp) => followUp.runId],
    ]),
  ];
}
