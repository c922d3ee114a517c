import { Button, TextInput } from '@mantine/core';
import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown, ScrollText, Search, SearchX } from 'lucide-react';
import { useDeferredValue, useEffect, useLayoutEffect, useMemo, useRef, useState, type UIEvent } from 'react';
import { useSearchParams } from 'react-router';
import { bringMarkIntoView, useSoughtWords } from '../../ui/marks.js';
import { Empty, Failure, Loading } from '../../ui/states.js';
import { PassageRow } from './passage-row.js';
import { indexOfEntry, type Passage } from './passages.js';
import classes from './transcript.module.css';
import { useTranscript } from './use-transcript.js';

/** The browser's own search sees only the rows that are drawn, so a longer transcript has its own. */
const SEARCHABLE_FROM = 15;
const NEAR_END_PX = 24;

const mentions = ({ title, message, result }: Passage, words: string) =>
  [title, message, result?.message].some((text) => text?.toLowerCase().includes(words));

export function Transcript({ runId }: { runId: string }) {
  const { passages, phase, error, retry } = useTranscript(runId);
  const [search, setSearch] = useState('');
  const words = useDeferredValue(search.trim().toLowerCase());
  const shown = useMemo(
    () => (words ? passages.filter((passage) => mentions(passage, words)) : passages),
    [passages, words],
  );

  if (error) return <Failure error={error} onRetry={retry} />;
  if (passages.length === 0) {
    if (phase === 'loading') return <Loading />;
    return (
      <Empty icon={ScrollText} title={phase === 'live' ? 'The agent has said nothing yet' : 'Nothing was recorded'} />
    );
  }
  return (
    <div className={classes.transcript}>
      {passages.length >= SEARCHABLE_FROM && (
        <TextInput
          className={classes.search}
          variant="unstyled"
          aria-label="Search the transcript"
          placeholder="Search the transcript"
          leftSection={<Search size={14} />}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      )}
      {shown.length ? (
        <VirtualList passages={shown} />
      ) : (
        <Empty icon={SearchX} title="Nothing in the transcript has these words" />
      )}
    </div>
  );
}

/** Draws only the rows in view, and stays at the end until the reader scrolls away from it. */
function VirtualList({ passages }: { passages: Passage[] }) {
  const viewport = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  // A link from a search result names the entry to scroll to.
  const linkedEntry = useSearchParams()[0].get('entry');
  const linkedIndex = linkedEntry ? indexOfEntry(passages, Number(linkedEntry)) : -1;
  const [isFollowing, setFollowing] = useState(!linkedEntry);
  const sought = useSoughtWords();
  // The linked word is kept in view while the rows around it are measured, until the reader takes over.
  const [isAtLink, setAtLink] = useState(!!linkedEntry);
  const leaveLink = () => setAtLink(false);
  const rows = useVirtualizer({
    rangeExtractor: (range) => {
      const inView = defaultRangeExtractor(range);
      return isAtLink && linkedIndex !== -1 ? [...new Set([...inView, linkedIndex])].sort((a, b) => a - b) : inView;
    },
    count: passages.length,
    getScrollElement: () => viewport.current,
    getItemKey: (index) => passages[index]!.position,
    estimateSize: () => 30,
    overscan: 12,
    paddingStart: 8,
    paddingEnd: 8,
    useFlushSync: false,
  });
  const height = rows.getTotalSize();
  useLayoutEffect(() => {
    if (isFollowing) viewport.current?.scrollTo({ top: height });
  }, [isFollowing, height]);
  const linkedRow = rows.getVirtualItems().find(({ index }) => index === linkedIndex);
  useEffect(() => {
    if (isAtLink) bringMarkIntoView(viewport.current?.querySelector<HTMLElement>('[data-linked]') ?? null);
  }, [isAtLink, linkedRow?.start, linkedRow?.size]);

  const noteScroll = ({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent) => {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) setFollowing(!isAtLink);
    else if (scrollTop < lastTop.current) setFollowing(false);
    lastTop.current = scrollTop;
  };
  return (
    <>
      <div
        ref={viewport}
        className={classes.viewport}
        role="log"
        aria-live="off"
        aria-label="Transcript"
        tabIndex={0}
        onScroll={noteScroll}
        onWheel={leaveLink}
        onPointerDown={leaveLink}
        onKeyDown={leaveLink}
      >
        <div className={classes.rows} style={{ height }}>
          {rows.getVirtualItems().map(({ key, index, start }) => (
            <div
              key={key}
              ref={rows.measureElement}
              data-index={index}
              data-linked={index === linkedIndex || undefined}
              style={{ top: start }}
            >
              <PassageRow passage={passages[index]!} marks={index === linkedIndex ? sought : undefined} />
            </div>
          ))}
        </div>
      </div>
      {!isFollowing && (
        <Button
          className={classes.latest}
          size="xs"
          variant="default"
          leftSection={<ArrowDown size={13} />}
          onClick={() => {
            leaveLink();
            setFollowing(true);
          }}
        >
          Latest
        </Button>
      )}
    </>
  );
}
