import { Button, Group, Stack, Textarea } from '@mantine/core';
import { useState } from 'react';
import type { GateDto, Parallax } from '#sdk';
import { spelledOut } from '#wording';
import { useApiQuery } from '../../api/queries.js';
import { hasStatus } from '../../api/query-client.js';
import { useReadOnly } from '../../api/session.js';
import { useAction } from '../../api/use-action.js';
import { useDraftText } from '../../forms/drafts.js';
import { WriteButton } from '../../ui/action-button.js';
import { useConfirm } from '../../ui/confirm.js';
import { quoted } from '../../ui/format.js';
import { Markdown } from '../../ui/markdown.js';
import { Caption, Verbatim } from '../../ui/text.js';
import classes from './gate.module.css';

type Verdict = 'approve' | 'reject';

const nameOf = ({ step, title }: GateDto) => `${quoted(title)} at ${quoted(step)}`;

const rejecting = (gate: GateDto) => ({
  title: `Reject ${nameOf(gate)}?`,
  body: 'The workflow run ends here, and its later steps are not taken. This cannot be undone.',
  verb: 'Reject and end the run',
  danger: true,
});

/** Sends the hash of the text on screen, so that the answer cannot apply to any other text. */
async function answer(api: Parallax, gate: GateDto, verdict: Verdict, note: string) {
  const { id, contentHash } = gate;
  const call = { path: { id }, body: { contentHash, note: note.trim() || undefined } };
  try {
    return await (verdict === 'approve' ? api.approveGate(call) : api.rejectGate(call));
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    throw new Error(`Your answer was not recorded for ${nameOf(gate)}. ${(error as Error).message}`, { cause: error });
  }
}

/** Why the gate's own rules do not let this person answer it. Only the server knows who asked for the work. */
function useGateObstacle({ id, approvers, excludesRequester }: GateDto) {
  const enabled = approvers.length > 0 || excludesRequester;
  return useApiQuery(['gate obstacle', id], (api) => api.getGate({ path: { id } }), { enabled }).data?.obstacle;
}

/** Shows a waiting gate's text, with the controls to answer it. */
export function GateAnswer({ gate }: { gate: GateDto }) {
  const obstacle = useGateObstacle(gate);
  const readOnly = useReadOnly() || !!obstacle;
  const { draftName, text: note, setText: setNote } = useDraftText(`note on gate ${gate.id}`);
  const confirm = useConfirm(gate.id + gate.contentHash);
  const [isExact, setExact] = useState(false);
  const { mutate, isPending, variables } = useAction((api, verdict: Verdict) => answer(api, gate, verdict, note), {
    draftName,
    onSuccess: () => setNote(''),
    done: (_gate, verdict) =>
      verdict === 'approve'
        ? `Approved ${nameOf(gate)}. The workflow goes on.`
        : `Rejected ${nameOf(gate)}. The run has ended.`,
  });
  const stateOf = (verdict: Verdict) => ({
    loading: isPending && variables === verdict,
    disabled: readOnly || (isPending && variables !== verdict),
  });
  return (
    <Stack gap={8}>
      <GateContent gate={gate} isExact={isExact} />
      <Group gap={8} align="flex-start">
        <Textarea
          size="xs"
          flex="1 1 240px"
          autosize
          maxRows={6}
          maxLength={10_000}
          aria-label="Your note"
          placeholder="A note to sign with your answer"
          disabled={readOnly}
          value={note}
          onChange={({ target }) => setNote(target.value)}
        />
        <Group gap={8}>
          <WriteButton size="xs" variant="filled" {...stateOf('approve')} onClick={() => mutate('approve')}>
            Approve
          </WriteButton>
          <WriteButton
            size="xs"
            {...stateOf('reject')}
            onClick={() => confirm(rejecting(gate), () => mutate('reject'))}
          >
            Reject
          </WriteButton>
          <Button size="xs" variant="subtle" color="gray" onClick={() => setExact(!isExact)}>
            {isExact ? 'Formatted' : 'Exact text'}
          </Button>
        </Group>
      </Group>
      {obstacle && <Caption>{obstacle}</Caption>}
    </Stack>
  );
}

/** Rendered Markdown hides parts of a text, such as a link's address, so the exact text can be shown instead. */
function GateContent({ gate: { step, shown }, isExact }: { gate: GateDto; isExact: boolean }) {
  const text = spelledOut(shown.replaceAll('\r\n', '\n'));
  return (
    <div
      className={classes.content}
      data-exact={isExact || undefined}
      role="group"
      aria-label={`What ${step} shows`}
      tabIndex={0}
    >
      {isExact ? <Verbatim>{text}</Verbatim> : <Markdown>{text}</Markdown>}
    </div>
  );
}
