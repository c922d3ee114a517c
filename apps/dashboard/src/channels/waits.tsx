import type { MessageWaitDto } from '#sdk';
import { isPassingWait } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { pathTo, TextLink } from '../ui/links.js';
import classes from './channels.module.css';

function WaitLink({ code, requestId, runId }: MessageWaitDto) {
  if (runId) return <TextLink to={pathTo.run(runId)}>See the run</TextLink>;
  if (requestId) return <TextLink to={pathTo.request(requestId)}>See the request</TextLink>;
  return code === 'no-route' && <TextLink to={pathTo.newRoute()}>Add a route</TextLink>;
}

/** Says why the agents that were addressed have not answered. It is read again for each message, since not all raise an event. */
export function Waits({ address, lastSeq }: { address: string; lastSeq: number | undefined }) {
  const { data, error } = useApiQuery(
    ['message waits', address, lastSeq],
    (api) => api.listMessageWaits({ path: { name: address } }),
    {
      keepPrevious: true,
      isSettling: ({ waits }) => waits.some(isPassingWait),
    },
  );
  return (
    <div className={classes.waits} role="status" aria-label="Awaited answers">
      {error && <p>What the answers wait for could not be read. {error.message}</p>}
      {data?.waits.map((wait, index) => (
        <p key={index}>
          {wait.text} <WaitLink {...wait} />
        </p>
      ))}
    </div>
  );
}
