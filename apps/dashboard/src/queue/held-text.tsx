import { Stack, Text } from '@mantine/core';
import type { HeldTextDto } from '#sdk';
import { spelledOut } from '#wording';
import { useAction } from '../api/use-action.js';
import { WriteButton, type WriteButtonProps } from '../ui/action-button.js';
import { useConfirm } from '../ui/confirm.js';
import { quoted } from '../ui/format.js';
import { OutsideLink } from '../ui/links.js';
import { Caption, Verbatim } from '../ui/text.js';

/** The text is not rendered as Markdown, which could hide a part of it. */
export function HeldText({ title, body, url, comments }: HeldTextDto) {
  return (
    <Stack gap={6}>
      <Text fw={600}>
        <OutsideLink href={url}>{spelledOut(title)}</OutsideLink>
      </Text>
      {body ? <Verbatim>{spelledOut(body)}</Verbatim> : <Caption>It has no description.</Caption>}
      {comments.map((comment, index) => (
        <div key={index}>
          <Caption>{comment.author} wrote</Caption>
          <Verbatim>{spelledOut(comment.body)}</Verbatim>
        </div>
      ))}
    </Stack>
  );
}

/** Shows a stranger's text, and releases the request only if that is still its text. */
export function ReadAndReleaseButton({ id, size }: { id: string } & Pick<WriteButtonProps, 'size'>) {
  const confirm = useConfirm(id);
  const release = useAction(
    (api, { hash }: HeldTextDto) =>
      api.releaseRequest({ path: { id }, body: { heldFor: 'untrusted', textHash: hash } }),
    { done: (_, { title }) => `Released ${quoted(title)}.` },
  );
  const read = useAction(
    async (api) => {
      const { heldText } = await api.getRequest({ path: { id } });
      if (!heldText) throw new Error("The request is no longer held as a stranger's.");
      return heldText;
    },
    {
      onSuccess: (text) => {
        const body = (
          <Stack gap={12}>
            <Text>Someone whom the route does not trust asked for this. The agent will act on the text below.</Text>
            <HeldText {...text} />
          </Stack>
        );
        confirm({ title: "Release a stranger's work?", body, verb: 'Release' }, () => release.mutate(text));
      },
    },
  );
  return (
    <WriteButton size={size} loading={read.isPending || release.isPending} onClick={() => read.mutate()}>
      Release
    </WriteButton>
  );
}
