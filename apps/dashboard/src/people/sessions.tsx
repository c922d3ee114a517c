import { MonitorSmartphone } from 'lucide-react';
import type { SessionDto } from '#sdk';
import { useAllPages } from '../api/queries.js';
import { NeededRole, useSession } from '../api/session.js';
import { ActionButton } from '../ui/action-button.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Section } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { Caption, Dim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';

const placeOf = ({ kind, client }: SessionDto) => (kind === 'terminal' ? `Terminal on ${client}` : client);

function EndButton({ session }: { session: SessionDto }) {
  const { id, name, isCurrent } = session;
  const what = `the session of ${name} in ${placeOf(session)}`;
  const body = isCurrent ? 'It is this browser, which will be signed out.' : 'It is signed out at once.';
  return (
    <ActionButton
      size="xs"
      aria-label={`End ${what}`}
      act={(api) => api.endSession({ path: { id } })}
      done={`Ended ${what}.`}
      confirmation={{ title: `End ${what}?`, body, verb: 'End session', danger: true, about: id }}
    >
      End
    </ActionButton>
  );
}

const COLUMNS: Column<SessionDto>[] = [
  {
    header: 'Session',
    wrap: true,
    cell: (session) => (
      <>
        {session.name}
        {session.isCurrent && <Dim> · this browser</Dim>}
        <Caption>{[placeOf(session), session.address].filter(Boolean).join(' · ')}</Caption>
      </>
    ),
  },
  {
    header: 'Signed in',
    width: 100,
    from: 'tablet',
    dim: true,
    cell: ({ createdAt }) => <RelativeTime at={createdAt} />,
  },
  {
    header: 'Last used',
    width: 100,
    phoneWidth: 80,
    dim: true,
    cell: ({ lastUsedAt, createdAt }) => <RelativeTime at={lastUsedAt ?? createdAt} />,
  },
  {
    header: 'Actions',
    hideHeader: true,
    width: 72,
    align: 'right',
    cell: (session) => <EndButton session={session} />,
  },
];

/** An admin sees everyone's sessions, and anyone else their own. */
export function Sessions() {
  const all = useSession().me.role === 'admin';
  const query = useAllPages(['sessions', all], (api, page) => api.listSessions({ query: { ...page, all } }));
  return (
    <NeededRole value="viewer">
      <Section
        title={all ? 'Sessions' : 'Your sessions'}
        count={query.data?.length}
        description="The browsers and terminals that are signed in."
      >
        <DataTable
          label="Sessions"
          query={query}
          columns={COLUMNS}
          rows={query.data}
          empty={<Empty icon={MonitorSmartphone} title="Nothing is signed in" />}
        />
      </Section>
    </NeededRole>
  );
}
