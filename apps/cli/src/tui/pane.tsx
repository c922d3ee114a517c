import { Box, measureElement, Text, type DOMElement } from 'ink';
import { useLayoutEffect, useRef } from 'react';
import type { TuiState } from './state.js';
import { linesOf, paint, type Passage, type Span } from './text.js';

export function passagesOf({ tail, need, isOnChannel }: TuiState): Passage[] {
  const say = (body: string): Passage[] => [{ body, style: 'dim' }];
  if (!isOnChannel) return need?.passages ?? say('This no longer waits for an answer.');
  if (!tail) return say('No run to show.');
  if (!tail.passages.length) return say(tail.isLoaded ? 'Nothing here yet.' : 'Loading…');
  return [...(tail.earlier ? say(`${tail.earlier} earlier, not shown here.`) : []), ...tail.passages];
}

/** The body is indented, so that it cannot pass for the head of another passage. */
function paragraphsOf({ head, body, style }: Passage) {
  const lines = body === undefined ? [] : linesOf(body);
  return [
    ...(head ? [{ spans: head, indent: 0, wrap: 'truncate' as const }] : []),
    ...lines.map((line) => ({ spans: [[line, style] as Span], indent: head ? 2 : 0, wrap: 'wrap' as const })),
  ];
}

/** A need is read from its top, and a channel or a run from its end. */
export function Pane({ state, rows, redraw }: { state: TuiState; rows: number; redraw: () => void }) {
  const { scroll, isOnChannel: fromEnd } = state;
  const all = ((fromEnd && scroll.frozen) || passagesOf(state)).flatMap(paragraphsOf);
  // A paragraph takes at least one row, so this many fill the pane and the page beyond it.
  const reach = scroll.rows + 2 * rows;
  const laidOut = fromEnd ? all.slice(-reach) : all.slice(0, reach);

  const frame = useRef<DOMElement>(null);
  const content = useRef<DOMElement>(null);
  useLayoutEffect(() => {
    const [page, whole] = [measureElement(frame.current!).height, measureElement(content.current!).height];
    if (scroll.measure(page, whole + all.length - laidOut.length - page)) redraw();
  });

  return (
    <Box
      ref={frame}
      flexBasis={0}
      flexGrow={1}
      flexDirection={fromEnd ? 'column-reverse' : 'column'}
      overflowY="hidden"
    >
      <Box
        ref={content}
        flexDirection="column"
        flexShrink={0}
        flexGrow={1}
        marginTop={fromEnd ? 0 : -scroll.rows}
        marginBottom={fromEnd ? -scroll.rows : 0}
      >
        {laidOut.map(({ spans, indent, wrap }, index) => (
          <Box key={index} flexShrink={0} paddingLeft={indent}>
            <Text wrap={wrap}>{paint(...spans) || ' '}</Text>
          </Box>
        ))}
      </Box>
    </Box>
  );
}
