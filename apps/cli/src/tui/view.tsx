import { Box, Text } from 'ink';
import { truncate } from '#rules';
import type { AgentDto } from '#sdk';
import { agentStatusOf, counted, runStatusOf, statusLabel } from '#wording';
import { whyStopped } from '../verbs/look/agents.js';
import type { Line } from './line.js';
import { DEAL_WITH_IT_ELSEWHERE } from './needs.js';
import { Pane } from './pane.js';
import type { TuiState } from './state.js';
import { paint, type Row, type Span, type Style } from './text.js';

/** The rows of the divider, the typed line and the footer. */
const BOTTOM_ROWS = 3;

const NO_EDGES = {
  borderStyle: 'single',
  borderDimColor: true,
  borderTop: false,
  borderBottom: false,
  borderLeft: false,
  borderRight: false,
} as const;

const AGENT_STYLES: Record<AgentDto['status'] | 'waiting', Style> = {
  idle: 'dim',
  waiting: 'dim',
  busy: 'green',
  awaiting_approval: 'yellow',
  paused: 'yellow',
  resting: 'yellow',
  offline: 'red',
  disabled: 'dim',
};

/** A smaller terminal could not show what a key would do. */
export const isLargeEnough = () => process.stdout.columns >= 50 && process.stdout.rows >= 10;

const OneLine = ({ row }: { row: Row }) => <Text wrap="truncate">{paint(...row) || ' '}</Text>;

function statusOf(agent: AgentDto): Span {
  const status = agentStatusOf(agent);
  return [`${statusLabel(status).toLowerCase()}${agent.waiting ? ` +${agent.waiting}` : ''}`, AGENT_STYLES[status]];
}

/** The needs, agents and rooms. When they do not fit, those around the selection are shown. */
function List({ state, height }: { state: TuiState; height: number }) {
  const { needs, agents } = state.fleet;
  type Entry = { id?: string; left: Row; right?: Span | undefined };
  const heading = (text: string, style: Style = 'dim'): Entry => ({ left: [[text, style]] });
  const entry = (id: string, label: string, right?: Span): Entry => {
    const unread = state.unreadIn(id);
    const name: Span = id === state.selected ? [`› ${label}`, 'inverse'] : [`  ${label}`, unread ? 'bold' : undefined];
    return { id, left: [name, [unread ? ` (${unread})` : '', 'cyan']], right };
  };
  let entries = [
    ...(needs.length
      ? [heading('Needs you', 'yellow'), ...needs.map(({ id, label }) => entry(id, label)), heading('')]
      : []),
    heading(agents.length ? 'Agents' : 'No agents yet'),
    ...agents.map((agent) => entry(`@${agent.profile}`, `@${agent.profile}`, statusOf(agent))),
    heading(''),
    heading('Rooms'),
    ...state.rooms.map((room) => entry(room, room)),
  ];
  if (entries.length > height) {
    const shown = height - 1;
    const centred = entries.findIndex(({ id }) => id === state.selected) - Math.floor(shown / 2);
    const first = Math.max(0, Math.min(centred, entries.length - shown));
    entries = [...entries.slice(first, first + shown), heading(`↑ ${first}  ↓ ${entries.length - first - shown}`)];
  }
  return entries.map(({ left, right }, index) => (
    <Box key={index} gap={1}>
      <Box flexBasis={0} flexGrow={1}>
        <OneLine row={left} />
      </Box>
      {right && <OneLine row={[right]} />}
    </Box>
  ));
}

function titleOf(state: TuiState): Row {
  const { need, agent, selected, tail } = state;
  if (!state.isOnChannel) return [[need?.title ?? '', 'bold']];
  if (agent && state.showsRun) {
    const run = tail?.run;
    const status = run ? statusLabel(runStatusOf(run)).toLowerCase() : '';
    return [[selected, 'bold'], [`  ${status}`, 'cyan'], [`  ${run?.title ?? ''}`]];
  }
  const listeners = state.channelAt(selected)?.listeners.join(', ');
  const aside = (agent && whyStopped(agent)) ?? (listeners ? `listening: ${listeners}` : '');
  return [
    [selected, 'bold'],
    [`  ${aside}`, 'dim'],
  ];
}

function Input({ state: { isOnChannel, selected }, line }: { state: TuiState; line: Line }) {
  const { before, under, after } = line.aroundCursor(2 * process.stdout.columns);
  const prompt: Span = isOnChannel ? [`${truncate(selected, 30)} › `, 'cyan'] : ['answer › ', 'yellow'];
  return (
    <Box {...NO_EDGES} borderTop>
      <Box flexShrink={0}>
        <OneLine row={[prompt]} />
      </Box>
      <Text wrap="truncate-start">{paint([before], [under, 'inverse'])}</Text>
      <Box flexBasis={0} flexGrow={1} minWidth={1}>
        <OneLine row={[[after]]} />
      </Box>
    </Box>
  );
}

function footerOf({ isConnected, notice, need, agent, showsRun, fleet, scroll, isOnChannel }: TuiState): Row {
  if (!isConnected) return [['The server is away. ', 'red'], notice ?? ['What you see may be out of date.']];
  if (notice) return [notice];
  const below = isOnChannel ? scroll.rows : scroll.overflowRows - scroll.rows;
  const more: Span = [below ? `PgDn ${counted(below, 'more row')}  ` : '', 'yellow'];
  if (need) return [more, [need.hint ? `Type ${need.hint}, then Enter` : DEAL_WITH_IT_ELSEWHERE, 'yellow']];
  const tab = agent ? `Tab ${showsRun ? 'channel' : 'run'}  ` : '';
  return [
    more,
    [fleet.needCount ? `^G ${fleet.needCount} waiting  ` : '', 'yellow'],
    [`↑↓ choose  ${tab}PgUp back  /join ROOM  ^C quit`, 'dim'],
  ];
}

export function View({ state, line, redraw }: { state: TuiState; line: Line; redraw: () => void }) {
  const { rows, columns } = process.stdout;
  if (!isLargeEnough()) {
    return (
      <Box height={rows}>
        <OneLine row={[['Make this window larger.']]} />
      </Box>
    );
  }
  const height = rows - BOTTOM_ROWS;
  const listWidth = Math.min(36, Math.max(22, Math.round(columns * 0.3) + 2));
  return (
    <Box flexDirection="column">
      <Box height={height} gap={1}>
        <Box {...NO_EDGES} borderRight flexDirection="column" flexShrink={0} width={listWidth} paddingRight={1}>
          <List state={state} height={height} />
        </Box>
        <Box flexDirection="column" flexBasis={0} flexGrow={1}>
          <Box {...NO_EDGES} borderBottom flexShrink={0}>
            <OneLine row={titleOf(state)} />
          </Box>
          <Pane state={state} rows={height} redraw={redraw} />
        </Box>
      </Box>
      <Input state={state} line={line} />
      <OneLine row={footerOf(state)} />
    </Box>
  );
}
