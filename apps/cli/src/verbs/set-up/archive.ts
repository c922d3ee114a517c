import { formatSize as size } from '#wording';
import type { PruneOptions } from '../../archive/archive.js';
import type { Session, Verb } from '../helpers/verb.js';

const amount = (count: number) => count.toLocaleString('en-US', { maximumFractionDigits: count < 10 ? 1 : 0 });

async function doctor({ api, out, commandLine }: Session): Promise<void> {
  const { describeDiskUse, measureLocalDiskUse } = await import('../../config/disk-text.js');
  const [archive, disk] = await Promise.all([
    api.getArchive({ signal: AbortSignal.timeout(600_000) }),
    measureLocalDiskUse(),
  ]);
  const { kinds, databaseBytes, searchBytes } = archive;
  const sum = (field: 'bytes' | 'bytesPerDay') => kinds.reduce((total, kind) => total + (kind[field] ?? 0), 0);
  out.result({ ...archive, disk }, () => [
    out.table(kinds, [
      ['kind', ({ kind }) => (kind === 'file' ? 'file part' : kind)],
      ['count', ({ count }) => amount(count)],
      ['size', ({ bytes }) => size(bytes)],
      ['since', ({ since }) => since?.slice(0, 10)],
      [
        'a day',
        ({ countPerDay, bytesPerDay }) =>
          countPerDay === null ? null : `${amount(countPerDay)} (${size(bytesPerDay ?? 0)})`,
      ],
    ]),
    out.fields({
      Records: size(sum('bytes')),
      Growth: `${size(sum('bytesPerDay'))} a day, or ${size(365 * sum('bytesPerDay'))} a year`,
      Database:
        databaseBytes !== null &&
        `${size(databaseBytes)} with its indexes, of which search takes ${size(searchBytes ?? 0)}`,
    }),
    `Everything is kept until you prune it. See: ${commandLine('archive prune --help')}`,
    describeDiskUse(out, disk),
    disk.some(({ kind }) => kind === 'lanes') && `For each lane's size and state: ${commandLine('lanes')}`,
  ]);
}

async function rebuild({ api, out }: Session): Promise<void> {
  const rebuilt = await api.rebuild();
  out.result(rebuilt, () =>
    out.table(rebuilt.projections, [
      ['rebuilt', (projection) => projection.name],
      ['rows', (projection) => projection.rows],
      ['corrected', (projection) => projection.corrected],
    ]),
  );
}

export function archiveVerbs(program: Verb): void {
  program.apiVerb('rebuild', 'make the cards and workflow runs again from the log', rebuild);
  program.apiVerb(
    'doctor',
    'say how much is stored, since when, how fast it grows, and what lanes and caches take',
    doctor,
  );
  const archive = program.group('archive', 'dump what is stored, or prune what is old');
  archive
    .apiVerb('dump', 'write everything that is stored as JSON Lines', async (session, options: { output?: string }) =>
      (await import('../../archive/archive.js')).dumpArchive(session, options),
    )
    .option('-o, --output <file>', 'a new file, which only you can read (default: stdout)');
  archive
    .apiVerb(
      'prune',
      'dump what is old and no longer needed, and then remove it for good',
      async (session, options: PruneOptions) =>
        (await import('../../archive/archive.js')).pruneArchive(session, options),
    )
    .requiredOption('--before <time>', 'an age such as 90d, or a date such as 2026-01-31')
    .option('-o, --output <file>', 'a new file for the dump (default: one under dumps/ in the data folder)')
    .option('--dry-run', 'only count what would be removed');
}
