import type { AuditEntryDto } from '#sdk';
import { nameOfActor } from '#wording';
import { timeIn, type Session, type Verb } from '../helpers/verb.js';
import { findPerson } from '../set-up/people.js';

const LONGEST_SHOWN = 60;

const short = (value: string | null) =>
  value === null ? 'unset' : value.length > LONGEST_SHOWN ? `${value.slice(0, LONGEST_SHOWN).toWellFormed()}…` : value;

function whatChanged({ changes, details }: AuditEntryDto): string {
  return [
    ...changes.map(
      ({ path, before, after }) => `${path}: ${before === null ? '' : `${short(before)} → `}${short(after)}`,
    ),
    ...details.map(({ path, value }) => `${path}: ${short(value)}`),
  ].join('; ');
}

type Options = Partial<Record<'key' | 'person' | 'action' | 'kind' | 'id' | 'since' | 'cursor', string>> & {
  limit: number;
};

async function list(session: Session, options: Options): Promise<void> {
  const { api, out } = session;
  const { key, action, kind, id, cursor, limit } = options;
  const since = await timeIn(options.since, '--since', 'ago');
  // Someone who was removed can be named only by id.
  const { person } = options;
  const personId = person && !person.startsWith('per_') ? (await findPerson(session, person)).id : person;
  const page = await api.listAudit({
    query: { keyId: key, personId, action, kind, subjectId: id, since, cursor, limit },
  });
  out.result(page, () => [
    out.table(
      page.entries,
      [
        ['when', (entry) => out.ago(entry.createdAt)],
        ['who', (entry) => nameOfActor(entry.actor)],
        ['from', (entry) => entry.address],
        ['what', (entry) => entry.description],
      ],
      whatChanged,
    ) || 'No entry fits.',
    page.nextCursor && `For older ones, add: --cursor ${page.nextCursor}`,
  ]);
}

async function listCommands({ api, out }: Session): Promise<void> {
  const answer = await api.listCommands();
  out.result(answer, () => [
    out.table(answer.commands, [
      ['for', ({ startedAt }) => out.duration(startedAt)],
      ['who', ({ keyName }) => keyName],
      ['command', ({ verb, flags }) => [verb, ...flags].join(' ')],
    ]) || 'No command is running.',
  ]);
}

export function auditVerbs(program: Verb): void {
  program
    .apiVerb('audit', 'list who changed what', list)
    .option('--key <id>', 'only what this key did')
    .option('--person <who>', 'only what this person did, by address, name or id')
    .option('--action <name>', 'only calls of this endpoint, such as saveRoute')
    .option('--kind <kind>', 'only changes to this kind of thing, such as route, project, key or token')
    .option('--id <id>', 'only what was done to this route, project, key or run')
    .option('--since <time>', 'such as 12h or 30d, or an ISO time')
    .limitOption(20)
    .option('--cursor <cursor>', 'go on from an earlier page');
  program.apiVerb('commands', 'list the commands that are running against the server', listCommands);
}
