import { Button, Group, Pagination } from '@mantine/core';
import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { useLocation, useSearchParams } from 'react-router';

export const PAGE_SIZE = 50;

export const useCursor = () => useSearchParams()[0].get('cursor') ?? undefined;

/** A cursor only leads forward, so the history state keeps the earlier ones. Without it, Previous opens page one. */
export function Pager({ nextCursor }: { nextCursor: string | null | undefined }) {
  const [params, setParams] = useSearchParams();
  const cursor = useCursor();
  const { earlier = [] } = (useLocation().state ?? {}) as { earlier?: string[] };
  if (!cursor && !nextCursor) return null;

  const open = (target: string | null | undefined, trail: string[]) => {
    const next = new URLSearchParams(params);
    if (target) next.set('cursor', target);
    else next.delete('cursor');
    setParams(next, { state: { earlier: trail } });
  };
  return (
    <Group gap={8} justify="flex-end">
      <Button
        variant="default"
        leftSection={<ChevronLeft size={14} />}
        disabled={!cursor}
        onClick={() => open(earlier.at(-1), earlier.slice(0, -1))}
      >
        Previous
      </Button>
      <Button
        variant="default"
        rightSection={<ChevronRight size={14} />}
        disabled={!nextCursor}
        onClick={() => open(nextCursor, cursor ? [...earlier, cursor] : [])}
      >
        Next
      </Button>
    </Group>
  );
}

/** Splits a list that is already loaded into numbered pages. */
export function usePages<Row>(all: Row[], size: number) {
  const [wantedPage, setPage] = useState(1);
  const total = Math.ceil(all.length / size);
  const page = Math.max(1, Math.min(wantedPage, total));
  const pagination = (
    <Pagination size="sm" hideWithOnePage withControls={false} total={total} value={page} onChange={setPage} />
  );
  return { rows: all.slice((page - 1) * size, page * size), pagination, setPage };
}
