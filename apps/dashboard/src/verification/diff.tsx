import { Button, VisuallyHidden } from '@mantine/core';
import { useMemo, useState } from 'react';
import type { Receipt } from '#sdk';
import { counted, spelledOut } from '#wording';
import { shortSha } from '../ui/format.js';
import { Fold } from '../ui/fold.js';
import { Panel, Section } from '../ui/page.js';
import { Dim } from '../ui/text.js';
import classes from './diff.module.css';
import { filesIn, type DiffLine, type FileDiff } from './patch.js';

const FILES_PER_PAGE = 50;
const LINES_PER_PAGE = 400;

/** Files start open for as long as their lines add up to no more than this. */
const LINES_OPEN = 800;

const SIGNS: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '−' };

function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className={classes.counts}>
      <span data-kind="added">+{added.toLocaleString('en')}</span>{' '}
      <span data-kind="removed">−{removed.toLocaleString('en')}</span>
    </span>
  );
}

export function Diff({ diff, lane }: { diff: NonNullable<Receipt['diff']>; lane: Receipt['lane'] }) {
  const files = useMemo(() => filesIn(diff), [diff]);
  const [limit, setLimit] = useState(FILES_PER_PAGE);
  const linesUpTo = (index: number) => files.slice(0, index + 1).reduce((sum, { lines }) => sum + lines.length, 0);
  const cut = diff.isCut && lane && (
    <>
      Only the start of these changes is kept. For all {counted(diff.filesChanged, 'file')}, run{' '}
      <code>
        git diff {shortSha(lane.base)} {shortSha(lane.commit)}
      </code>{' '}
      in {lane.repository}.
    </>
  );
  return (
    <Section title="Changes" count={files.length} description={cut} actions={<LineCounts {...diff} />}>
      <Panel>
        {files.slice(0, limit).map((file, index) => (
          <File key={`${index} ${file.path}`} file={file} startsOpen={linesUpTo(index) <= LINES_OPEN} />
        ))}
        <More left={files.length - limit} noun="file" onClick={() => setLimit(limit + FILES_PER_PAGE)} />
      </Panel>
    </Section>
  );
}

function File({ file, startsOpen }: { file: FileDiff; startsOpen: boolean }) {
  const { path, renamedFrom, notes, lines, isCut } = file;
  const [limit, setLimit] = useState(LINES_PER_PAGE);
  const title = (
    <>
      <code>{spelledOut(renamedFrom ? `${renamedFrom} → ${path}` : path)}</code> <Dim>{notes.join(', ')}</Dim>
    </>
  );
  return (
    <Fold title={title} aside={<LineCounts {...file} />} startsOpen={startsOpen && lines.length > 0}>
      <div className={classes.lines}>
        {lines.slice(0, limit).map((line, index) => (
          <Line key={index} {...line} />
        ))}
        {isCut && lines.length <= limit && <Line kind="note" text="The rest is beyond the part that is kept." />}
        {!isCut && !lines.length && <Line kind="note" text="No lines to show." />}
      </div>
      <More left={lines.length - limit} noun="line" onClick={() => setLimit(limit + LINES_PER_PAGE)} />
    </Fold>
  );
}

function Line({ kind, text, before, after }: DiffLine) {
  return (
    <div data-kind={kind}>
      <span aria-hidden>{before}</span>
      <span aria-hidden>{after}</span>
      <span>
        <span aria-hidden>{SIGNS[kind]}</span>
        {SIGNS[kind] && <VisuallyHidden>{kind}</VisuallyHidden>}
      </span>
      <code>{spelledOut(text.replace(/\r$/, ''))}</code>
    </div>
  );
}

function More({ left, noun, onClick }: { left: number; noun: string; onClick: () => void }) {
  if (left <= 0) return null;
  return (
    <Button variant="subtle" color="gray" fullWidth radius={0} onClick={onClick}>
      Show more ({counted(left, noun)} left)
    </Button>
  );
}
