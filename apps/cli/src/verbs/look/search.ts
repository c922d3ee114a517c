import type { SearchHitDto } from '#sdk';
import { nameOfActor } from '#wording';
import { commaSeparated, type Session, type Verb } from '../helpers/verb.js';

interface SearchOptions {
  kind?: SearchHitDto['kind'][];
  limit: number;
  cursor?: string;
}

function placeOf({ kind, channel, seq, cardNumber, runId, title }: SearchHitDto): string {
  return kind === 'message' ? `${channel} ${seq}` : `${runId ?? cardNumber} ${title}`;
}

const lineOf = ({ snippet }: SearchHitDto) =>
  snippet.map(({ text, isMatch }) => (isMatch ? `«${text}»` : text)).join('');

async function search({ api, out }: Session, words: string[], { kind, limit, cursor }: SearchOptions): Promise<void> {
  const page = await api.search({ query: { q: words.join(' '), kind, limit, cursor } });
  out.result(page, () => [
    out.table(
      page.hits,
      [
        ['when', (hit) => out.ago(hit.at)],
        ['kind', (hit) => hit.kind],
        ['who', (hit) => hit.author && nameOfActor(hit.author), 'clip'],
        ['where', placeOf, 'clip'],
      ],
      lineOf,
    ) || 'Nothing fits.',
    page.nextCursor && `For older ones, add: --cursor ${page.nextCursor}`,
  ]);
}

export function searchVerb(program: Verb): void {
  program
    .apiVerb('search <text...>', 'search messages, cards, runs and transcripts', search)
    .option('--kind <kinds>', 'only some of message, card, run and transcript', commaSeparated)
    .limitOption(20)
    .option('--cursor <cursor>', 'go on from an earlier page')
    .addHelpText('after', `\nEvery word must occur. Also: '"a phrase"', 'this OR that', 'this -without'`);
}
