import { SegmentedControl, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { MessagesSquare, Play, ScrollText, Search, SearchX, SquareKanban, type LucideIcon } from 'lucide-react';
import { useState } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { SearchHitDto } from '#sdk';
import { nameOfActor } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { queryClient } from '../api/query-client.js';
import { useFilters } from '../ui/filters.js';
import { addressOf } from '../ui/format.js';
import { pathTo } from '../ui/links.js';
import { MARK_PARAMETER } from '../ui/marks.js';
import { Page, Panel } from '../ui/page.js';
import { PAGE_SIZE, Pager, useCursor } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { RelativeTime } from '../ui/time.js';
import classes from './search.module.css';

const KINDS: Record<SearchHitDto['kind'], { label: string; icon: LucideIcon }> = {
  message: { label: 'Message', icon: MessagesSquare },
  card: { label: 'Card', icon: SquareKanban },
  run: { label: 'Run', icon: Play },
  transcript: { label: 'Transcript', icon: ScrollText },
};

function pathOf({ channel, seq, cardNumber, runId, position, snippet }: SearchHitDto): string {
  const words = new Set(snippet.filter(({ isMatch }) => isMatch).map(({ text }) => text.toLowerCase()));
  const marks = `&${MARK_PARAMETER}=${encodeURIComponent([...words].join(' '))}`;
  if (channel) return pathTo.channel(channel, seq) + marks;
  if (cardNumber) return pathTo.card(cardNumber);
  return pathTo.run(runId ?? '') + (position === null ? '' : `?entry=${position}${marks}`);
}

function Hit({ hit }: { hit: SearchHitDto }) {
  const { label, icon: Icon } = KINDS[hit.kind];
  return (
    <li>
      <Link to={pathOf(hit)} className={classes.hit}>
        <Icon size={16} />
        <div>
          <header>
            <strong>{hit.channel ? addressOf(hit.channel) : hit.title}</strong>
            <span>{[label, hit.author && nameOfActor(hit.author)].filter(Boolean).join(' · ')}</span>
            <RelativeTime at={hit.at} />
          </header>
          <p>{hit.snippet.map(({ text, isMatch }, index) => (isMatch ? <mark key={index}>{text}</mark> : text))}</p>
        </div>
      </Link>
    </li>
  );
}

const TYPING_MS = 250;

const CHOICES = [
  { value: 'all', label: 'All' },
  ...Object.entries(KINDS).map(([value, { label }]) => ({ value, label: `${label}s` })),
];

const isKind = (kind: string | undefined): kind is SearchHitDto['kind'] => Object.hasOwn(KINDS, kind ?? '');

function Hits({ q, kind }: { q: string; kind: SearchHitDto['kind'] | undefined }) {
  const query = { q, kind: kind && [kind], cursor: useCursor(), limit: PAGE_SIZE };
  const found = useApiQuery(['search', query], (api) => api.search({ query }), { live: false, keepPrevious: true });
  return (
    <>
      <Panel>
        <Loaded query={found}>
          {({ hits }) =>
            hits.length ? (
              <ul className={classes.hits} aria-label="Results">
                {hits.map((hit) => (
                  <Hit key={hit.id} hit={hit} />
                ))}
              </ul>
            ) : (
              <Empty icon={SearchX} title="Nothing has these words" description="Try fewer words, and whole ones." />
            )
          }
        </Loaded>
      </Panel>
      {found.data && <Pager nextCursor={found.data.nextCursor} />}
    </>
  );
}

export function SearchScreen() {
  const { values, set } = useFilters(['q', 'kind']);
  const [, setParams] = useSearchParams();
  const kind = isKind(values.kind) ? values.kind : undefined;
  const q = values.q?.trim();
  const [draft, setDraft] = useState<string | null>(null);
  const apply = useDebouncedCallback(
    (text: string) => setParams({ ...(text && { q: text }), ...(kind && { kind }) }, { replace: true }),
    TYPING_MS,
  );
  const type = (text: string) => {
    setDraft(text);
    apply(text);
  };
  const leave = () => {
    apply.flush();
    setDraft(null);
  };
  const searchAgain = () => {
    apply.flush();
    void queryClient.invalidateQueries({ queryKey: ['search'] });
  };
  return (
    <Page title="Search">
      <div role="search" className={classes.bar}>
        <TextInput
          id="search"
          flex="1 1 280px"
          aria-label="Search for"
          placeholder="Search messages, cards, runs and transcripts"
          leftSection={<Search size={14} />}
          autoFocus
          autoComplete="off"
          maxLength={1000}
          value={draft ?? values.q ?? ''}
          onChange={({ target }) => type(target.value)}
          onBlur={leave}
          onKeyDown={({ key }) => key === 'Enter' && searchAgain()}
        />
        <SegmentedControl
          size="xs"
          aria-label="Kind"
          data={CHOICES}
          value={kind ?? 'all'}
          onChange={(chosen) => set({ kind: isKind(chosen) ? chosen : null })}
        />
      </div>
      {q ? (
        <Hits q={q} kind={kind} />
      ) : (
        <Empty
          icon={Search}
          title="Search everything that was said and done"
          description={
            'Every word must occur. You can also write "a phrase", this OR that, and -without. A ref such as board#1, or the id of a run, finds that.'
          }
        />
      )}
    </Page>
  );
}
