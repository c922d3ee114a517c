import { Text } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { RotateCw } from 'lucide-react';
import type { BulkRetriedDto, RunDto } from '#sdk';
import { counted } from '#wording';
import { CheckField } from '../forms/fields.js';
import { FormDialogButton } from '../forms/form-dialog.js';
import { RunRouteButton } from '../routes/run-route-button.js';
import { ActionButton, type WriteButtonProps } from '../ui/action-button.js';
import { announce } from '../ui/announce.js';
import { quoted } from '../ui/format.js';
import { pathTo } from '../ui/links.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';

const REASONS_SHOWN = 3;

/** A fix or a review is retried through the run that it follows, and no run is retried twice. */
export const isRetryable = ({ status, followsRunId, retryRequestId }: RunDto) =>
  (status === 'failed' || status === 'canceled') && !followsRunId && !retryRequestId;

export function RetryButton({ run }: { run: RunDto }) {
  const navigate = useNavigateIfStillHere();
  return (
    <ActionButton
      icon={RotateCw}
      act={(api) => api.retryRun({ path: { id: run.id } })}
      onSuccess={({ queued }) => navigate(pathTo.request(queued))}
    >
      Retry
    </ActionButton>
  );
}

/** Only a route's run has an item and a route to run again. */
export function RunAgainButton({ run: { routeId, triggerRef } }: { run: RunDto }) {
  if (!triggerRef || !routeId || routeId === 'manual') return null;
  return <RunRouteButton routeId={routeId} itemRef={triggerRef} verb="Run again" />;
}

function report({ retried, skipped, results }: BulkRetriedDto) {
  if (retried) announce(`${counted(retried, 'run')} will be tried again.`);
  if (!skipped) return;
  const refused = results.filter(({ outcome }) => outcome === 'skipped').slice(0, REASONS_SHOWN);
  notifications.show({
    color: 'red',
    title: `${counted(skipped, 'run')} not retried`,
    message: refused.map(({ runId, title, reason }) => (
      <div key={runId}>
        {title}: {reason}
      </div>
    )),
    autoClose: false,
  });
}

export function RetryManyButton({ runs, onDone }: { runs: RunDto[]; onDone: () => void }) {
  const ids = runs.map(({ id }) => id);
  const verb = `Retry ${counted(runs.length, 'run')}`;
  return (
    <ActionButton
      icon={RotateCw}
      act={(api) => api.bulkRetryRuns({ body: { ids } })}
      confirmation={{
        title: `${verb}?`,
        body: "Each joins its agent's line again, and counts against budgets.",
        verb,
        about: ids,
      }}
      onSuccess={(result) => {
        onDone();
        report(result);
      }}
    >
      {verb}
    </ActionButton>
  );
}

export function CancelButton({ runId, ...props }: { runId: string } & WriteButtonProps) {
  return (
    <FormDialogButton
      button={{ children: 'Cancel run', ...props }}
      title="Cancel this run?"
      verb="Cancel run"
      danger
      initial={{ force: false }}
      draftName={`cancel of ${runId}`}
      submit={(api, body) => api.cancelRun({ path: { id: runId }, body })}
      done={({ run }) =>
        run.endedAt ? `${quoted(run.title)} is canceled.` : `The runner has been asked to stop ${quoted(run.title)}.`
      }
    >
      <Text>The agent is asked to stop, and stays taken until its runner says that it has.</Text>
      <CheckField
        path="force"
        label="Force"
        hint="Frees the agent now, although it may still be working. For a runner that is gone."
      />
    </FormDialogButton>
  );
}
