import { RotateCw, ScanSearch, User, Zap } from 'lucide-react';
import { Fragment } from 'react';
import type { CauseDto } from '#sdk';
import { nameOfActor } from '#wording';
import { describeEvent } from '../activity/event-words.js';
import { useApiQuery } from '../api/queries.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Section } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { runStyleOf, Status } from '../ui/status.js';
import { Step, Steps } from '../ui/steps.js';

export function Causes({ runId }: { runId: string }) {
  const chain = useApiQuery(['causes', runId], (api) => api.listRunCauses({ path: { id: runId } }));
  return (
    <Section title="Why it ran">
      <Loaded query={chain} rows={2}>
        {({ causes }) => (
          <Steps>
            {causes.map((cause) => (
              <Fragment key={cause.run.id}>
                <Origin {...cause} />
                <Step
                  icon={<Status status={runStyleOf(cause.run)} iconOnly />}
                  at={cause.run.createdAt}
                  note={[cause.run.agentProfile, cause.run.routeName]}
                >
                  {cause.run.id === runId ? (
                    'This run'
                  ) : (
                    <TextLink to={pathTo.run(cause.run.id)} strong>
                      {cause.run.title}
                    </TextLink>
                  )}
                </Step>
              </Fragment>
            ))}
          </Steps>
        )}
      </Loaded>
    </Section>
  );
}

function Origin({ event, retryOf, run }: CauseDto) {
  if (retryOf)
    return (
      <Step icon={<RotateCw size={15} />} at={run.requestedAt}>
        Retried
      </Step>
    );
  if (run.followsRunId)
    return (
      <Step icon={<ScanSearch size={15} />} at={run.requestedAt}>
        Asked for by <TextLink to={pathTo.run(run.followsRunId)}>a run's checks</TextLink>
      </Step>
    );
  if (!event)
    return (
      <Step icon={<User size={15} />} at={run.requestedAt}>
        Started by hand
      </Step>
    );
  return (
    <Step icon={<Zap size={15} />} at={event.createdAt} note={[nameOfActor(event.actor), event.ref]}>
      {event.ref ? (
        <TextLink to={pathTo.explanation(event.ref)}>{describeEvent(event)}</TextLink>
      ) : (
        describeEvent(event)
      )}
    </Step>
  );
}
