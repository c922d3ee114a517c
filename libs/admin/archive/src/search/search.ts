import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Database, sql } from '#platform/database';
import { decodeCursor, DEFAULT_PAGE_SIZE, toPage } from '#platform/http';
import { cardNumberIn } from '#rules';
import { parseTerms, snippetOf, wordsIn, type Terms } from './search-text.js';
import {
  SEARCH_KINDS,
  type SearchHitDto,
  type SearchKind,
  type SearchQuery,
  type SearchResultDto,
} from './search.dto.js';

/** Both values must match the migration's. A shelf is a range of ids, and its size is part of the index's expression. */
const SHELF_SIZE = sql`16384`;
const PIECE_LENGTH = sql`32200`;

/** No document's id is as large, so the first page begins here. */
const START = Number.MAX_SAFE_INTEGER;

type Found = Omit<SearchHitDto, 'snippet'> & { text: string; isNamed: boolean };

interface Sought {
  query: string;
  owner: string;
  kinds: readonly SearchKind[];
}

/** What would own the document of the card or run that the whole query names. A bare number is only a word. */
function ownerNamedBy(typed: string): string {
  const cardNumber = typed.includes('#') && cardNumberIn(typed);
  return cardNumber ? `card/${cardNumber}` : typed.trim().toLowerCase();
}

@Injectable()
export class Search {
  constructor(private readonly db: Database) {}

  async find(orgId: string, { q, kind, cursor, limit = DEFAULT_PAGE_SIZE }: SearchQuery): Promise<SearchResultDto> {
    const before = decodeCursor(cursor, z.int().min(0)) ?? START;
    const terms = parseTerms(q);
    if (!terms.wanted) return { hits: [], nextCursor: null };
    const sought = { query: await this.compile(terms), owner: ownerNamedBy(q), kinds: kind ?? SEARCH_KINDS };
    const found = await this.newest(orgId, sought, before, limit + 1);
    // The named hit comes first whatever its age, so a page that ends with it has passed none of the others.
    const { rows, nextCursor } = toPage(found, limit, ({ id, isNamed }) => (isNamed ? START - 1 : id));
    const matching = await this.formsOf(terms, rows);
    return {
      hits: rows.map(({ text, isNamed, ...hit }) => ({ ...hit, snippet: snippetOf(text, matching) })),
      nextCursor,
    };
  }

  private async compile({ wanted, unwanted }: Terms): Promise<string> {
    const { query } = await this.db.one<{ query: string }>`
      SELECT (websearch_to_tsquery('search_words', search_plain(${wanted})) && !! websearch_to_tsquery('search_words',
        search_plain(${unwanted.map((phrase) => `"${phrase.replaceAll('"', '')}"`).join(' OR ')})))::text AS query`;
    return query;
  }

  /**
   * Searches shelf by shelf from the newest, and stops at a full page. So a common word costs one shelf, and a rare one
   * an index look-up for each. `id + 0` keeps the planner off the primary key, where an absent word would read every
   * row. The first page begins with the card or run that is named, also by its request's id.
   */
  private newest(orgId: string, { query, owner, kinds }: Sought, before: number, limit: number) {
    return this.db.sql<Found>`
      WITH named AS MATERIALIZED (
        SELECT id, kind, owner, part, start, at FROM search_documents
        WHERE owner = coalesce((SELECT run_id FROM requests WHERE org_id = ${orgId} AND id = ${owner}), ${owner})
          AND org_id = ${orgId} AND kind IN ('card', 'run') AND kind = ANY(${kinds}::text[]) AND part = 0
        ORDER BY start LIMIT 1
      ), found AS MATERIALIZED (
        SELECT shelved.* FROM generate_series(
          (SELECT max(id) FROM search_documents WHERE id < ${before}) / ${SHELF_SIZE},
          (SELECT min(id) FROM search_documents) / ${SHELF_SIZE}, -1) shelf,
        LATERAL (
          SELECT id, kind, owner, part, start, at FROM search_documents
          WHERE words @@ (SELECT ${query}::tsquery) AND id + 0 < ${before} AND id NOT IN (SELECT id FROM named)
            AND ARRAY[org_id || '/' || kind || '/' || (id / ${SHELF_SIZE})::text]
              && ARRAY(SELECT ${orgId}::text || '/' || wanted || '/' || shelf FROM unnest(${kinds}::text[]) wanted)
          ORDER BY id + 0 DESC LIMIT ${limit}) shelved
        LIMIT ${limit}
      ), linked AS (
        SELECT *, CASE kind WHEN 'message' THEN owner END AS channel,
          CASE kind WHEN 'card' THEN split_part(owner, '/', 2)::integer END AS card_number,
          CASE WHEN kind IN ('run', 'transcript') THEN owner END AS run_id
        FROM (SELECT *, true AS is_named FROM named WHERE ${before === START} UNION ALL SELECT *, false FROM found) every_hit)
      SELECT id, is_named, kind, at, channel, card_number, run_id,
        CASE kind WHEN 'message' THEN part END AS seq, CASE kind WHEN 'transcript' THEN part END AS position,
        coalesce(channel, (SELECT title FROM runs WHERE id = hit.run_id),
          (SELECT title FROM cards WHERE org_id = ${orgId} AND number = card_number), owner) AS title,
        CASE kind
          WHEN 'message' THEN (SELECT author FROM messages WHERE org_id = ${orgId} AND channel = owner AND seq = part)
          WHEN 'card' THEN (SELECT actor FROM events WHERE id = part)
          ELSE (SELECT agent_profile FROM runs WHERE id = owner) END AS author,
        coalesce(substr(search_text(${orgId}, kind, owner, part), start, ${PIECE_LENGTH}), '') AS text
      FROM linked hit ORDER BY is_named DESC, id DESC`;
  }

  /** The words of the hits that have the stem of a wanted one. Stemming keeps a word's first letter. */
  private async formsOf({ wanted }: Terms, hits: Found[]): Promise<Set<string>> {
    const lowerWords = (text: string) => wordsIn(text.toLowerCase()).map(([word]) => word);
    const sought = lowerWords(wanted.replaceAll('" OR "', ' '));
    const initials = new Set(sought.map((word) => word[0]));
    const candidates = new Set(hits.flatMap(({ text }) => lowerWords(text)).filter((word) => initials.has(word[0])));
    const forms = await this.db.sql<{ word: string }>`
      SELECT word FROM unnest(${[...candidates]}::text[]) word WHERE ts_lexize('search_stems', word)
        IN (SELECT ts_lexize('search_stems', sought) FROM unnest(${sought}::text[]) sought)`;
    return new Set(forms.map(({ word }) => word));
  }
}
