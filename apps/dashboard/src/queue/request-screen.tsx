import { useParams } from 'react-router';
import type { RequestDto } from '#sdk';
import { useRoutes } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { Copyable } from '../ui/copyable.js';
import { DetailPage } from '../ui/detail-page.js';
import { Fact, Facts } from '../ui/facts.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Panel, Section } from '../ui/page.js';
import { Redirect } from '../ui/redirect.js';
import { REQUEST_STATUS, Status } from '../ui/status.js';
import { RelativeTime } from '../ui/time.js';
import { HeldText } from './held-text.js';
import { RequestActions } from './request-actions.js';

/** Shows why a request waits, and redirects to its run once it has one. */
export function RequestScreen() {
  const { id = '' } = useParams();
  const query = useApiQuery(['request', id], async (api) => {
    const { request, heldText } = await api.getRequest({ path: { id } });
    return { ...request, heldText };
  });
  const request = query.data;
  if (request?.runId) return <Redirect to={pathTo.run(request.runId)} />;
  return (
    <DetailPage
      what="request"
      query={query}
      parent={{ label: 'Queue', to: '/queue' }}
      actions={request && request.status !== 'dropped' && <RequestActions request={request} />}
    >
      {(request) => (
        <>
          <RequestFacts {...request} />
          {request.heldText && (
            <Section title="What the agent would be given">
              <Panel padded>
                <HeldText {...request.heldText} />
              </Panel>
            </Section>
          )}
        </>
      )}
    </DetailPage>
  );
}

function RequestFacts(request: RequestDto) {
  const { id, status, reason, agentProfile, routeId, triggerRef, retryOf, priority, parkedUntil, createdAt } = request;
  const route = useRoutes().data?.find((route) => route.id === routeId);
  return (
    <Panel padded>
      <Facts>
        <Fact name="Status">
          <Status status={REQUEST_STATUS[status]} />
        </Fact>
        <Fact name="Because">{reason}</Fact>
        <Fact name="Kept until">{parkedUntil && new Date(parkedUntil).toLocaleDateString()}</Fact>
        <Fact name="Agent">{agentProfile && <TextLink to={pathTo.agent(agentProfile)}>{agentProfile}</TextLink>}</Fact>
        <Fact name="Route">{route && <TextLink to={pathTo.route(routeId)}>{route.name}</TextLink>}</Fact>
        <Fact name="Item">{triggerRef && <TextLink to={pathTo.explanation(triggerRef)}>{triggerRef}</TextLink>}</Fact>
        <Fact name="Retry of">{retryOf && <TextLink to={pathTo.run(retryOf)}>{retryOf}</TextLink>}</Fact>
        <Fact name="Priority">{priority}</Fact>
        <Fact name="Requested">
          <RelativeTime at={createdAt} />
        </Fact>
        <Fact name="Request">
          <Copyable value={id} what="request id" />
        </Fact>
      </Facts>
    </Panel>
  );
}
