import { useParams } from 'react-router';
import type { OneRouteDto } from '#sdk';
import { describeResume, nameOfActor } from '#wording';
import { usePauses } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { hasStatus } from '../api/query-client.js';
import { useReadOnly } from '../api/session.js';
import { NOTHING_TO_LOSE } from '../forms/leave-warning.js';
import { underId, useVersionedEdit } from '../forms/versioned-edit.js';
import { ActionButton } from '../ui/action-button.js';
import { ConfigNotice } from '../ui/config-owned.js';
import { quoted } from '../ui/format.js';
import { LinkButton } from '../ui/links.js';
import { Notice } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';
import { Empty, Loaded } from '../ui/states.js';
import { RouteEditor } from './editor/route-editor.js';
import { RouteMenu } from './route-menu.js';
import { toInput } from './route-model.js';

const read = ({ route, version }: OneRouteDto) => ({ version, document: toInput(route) });

function SavedRoute({ latest, isDeleted }: { latest: OneRouteDto; isDeleted: boolean }) {
  const navigate = useNavigateIfStillHere();
  const { route } = latest;
  const { id } = route;
  const pause = usePauses().data?.find(({ routeId }) => routeId === id);
  const readOnly = useReadOnly() || !!route.managedBy;
  const { editor, notices } = useVersionedEdit({
    what: 'route',
    latest,
    isDeleted,
    read,
    replace: (api, body, version) => api.replaceRoute({ path: { id }, body, query: { version } }),
    restore: (api, draft) => api.saveRoute({ body: underId(id, draft), query: { version: 0 } }),
  });
  const actions = (
    <>
      <LinkButton to={`/runs?route=${encodeURIComponent(id)}`}>Runs</LinkButton>
      <RouteMenu route={route} isPaused={!!pause} onDeleted={() => navigate('/routes', { state: NOTHING_TO_LOSE })} />
    </>
  );
  return (
    <RouteEditor {...editor} title={route.name} readOnly={readOnly} actions={actions}>
      {route.managedBy && <ConfigNotice what="This route">It can still be paused here.</ConfigNotice>}
      {notices}
      {pause && (
        <Notice
          tone="attention"
          title={`Paused by ${nameOfActor(pause.actor)}`}
          actions={
            <ActionButton
              needs="member"
              size="xs"
              act={(api) => api.resume({ body: { routeId: id } })}
              done={(result) => describeResume(quoted(route.name), result)}
            >
              Resume
            </ActionButton>
          }
        >
          {pause.reason ?? 'It still matches, and its work waits in line.'}
        </Notice>
      )}
    </RouteEditor>
  );
}

export function RouteScreen() {
  const { id = '' } = useParams();
  const query = useApiQuery(['route', id], (api) => api.getRoute({ path: { id } }));
  const isGone = hasStatus(query.error, 404);
  if (query.data) return <SavedRoute key={id} latest={query.data} isDeleted={isGone} />;
  return (
    <Page title="Route" parent={{ label: 'Routes', to: '/routes' }}>
      {isGone ? (
        <Empty title="There is no such route" description="It may have been deleted." />
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}
