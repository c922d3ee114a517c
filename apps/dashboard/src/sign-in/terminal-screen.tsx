import { Code, Group, Stack, Text } from '@mantine/core';
import { useState } from 'react';
import { useSearchParams } from 'react-router';
import { aRole } from '#wording';
import { nameOfMe, useSession } from '../api/session.js';
import { ActionButton } from '../ui/action-button.js';
import { CopyIcon } from '../ui/copyable.js';
import { Notice } from '../ui/notice.js';
import { Page, Panel } from '../ui/page.js';
import { Verbatim } from '../ui/text.js';

/**
 * The code travels from this page to the terminal by the person's own hand. So opening a link that someone else
 * made, and even pressing the button, gives that other party nothing.
 */
function Approval({ challenge }: { challenge: string }) {
  const { me } = useSession();
  const [code, setCode] = useState<string>();
  return (
    <Stack maw={620}>
      <Text>
        This signs a terminal in as <strong>{nameOfMe(me)}</strong>, {aRole(me.role)} of {me.org.name}.
      </Text>
      <Notice tone="attention">
        Go on only if you have just run <Code>parallax login</Code> yourself. If a message or an agent sent you here,
        close this page. Whoever gets the code can act as you.
      </Notice>
      {code ? (
        <>
          <Text>Paste this code into that terminal within five minutes, and nowhere else.</Text>
          <Group gap={8} wrap="nowrap">
            <Stack flex={1} miw={0}>
              <Verbatim>{code}</Verbatim>
            </Stack>
            <CopyIcon value={code} what="code" />
          </Group>
        </>
      ) : (
        <Group>
          <ActionButton
            variant="filled"
            act={(api) => api.createTerminalCode({ body: { challenge } })}
            onSuccess={(made) => setCode(made.code)}
          >
            Show the code
          </ActionButton>
        </Group>
      )}
    </Stack>
  );
}

export function TerminalScreen() {
  const challenge = useSearchParams()[0].get('challenge') ?? '';
  return (
    <Page title="Sign a terminal in">
      <Panel padded>
        {/^[\w-]{43}$/.test(challenge) ? (
          <Approval key={challenge} challenge={challenge} />
        ) : (
          <Text>
            This address is incomplete. Run <Code>parallax login</Code>, and open the whole address that it prints.
          </Text>
        )}
      </Panel>
    </Page>
  );
}
