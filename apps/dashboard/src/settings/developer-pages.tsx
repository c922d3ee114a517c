import { Button, Group, Text } from '@mantine/core';
import { ArrowUpRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSession } from '../api/session.js';
import { storedKey } from '../api/stored-key.js';
import { Panel, Section } from '../ui/page.js';

function OtherPage({ title, description, children }: { title: string; description: string; children: ReactNode }) {
  return (
    <Section title={title}>
      <Panel padded>
        <Group justify="space-between">
          <Text c="dimmed" flex="1 1 260px">
            {description}
          </Text>
          {children}
        </Group>
      </Panel>
    </Section>
  );
}

export function DeveloperPages() {
  const { apiUrl, me } = useSession();
  const arrow = <ArrowUpRight size={14} />;
  const signedIn =
    apiUrl === location.origin
      ? '“Try it out” uses your sign-in.'
      : 'Press Authorize there, and paste a key, to try one.';
  return (
    <>
      <OtherPage title="Swagger UI" description={`Every endpoint of the API. ${signedIn}`}>
        <Button variant="default" component="a" href={`${apiUrl}/docs`} target="_blank" rightSection={arrow}>
          Open Swagger UI
        </Button>
      </OtherPage>
      <OtherPage
        title="Bull Board"
        description="The server's queues and their jobs. They span organizations, so only the operator's may open it."
      >
        {/* A form, so that the key is in no address. The server answers with a cookie for those pages alone. */}
        <form method="post" action={`${apiUrl}/queues/sign-in`} target="_blank">
          <input type="hidden" name="key" value={storedKey.read() ?? ''} />
          <Button type="submit" variant="default" disabled={!me.org.isOperator} rightSection={arrow}>
            Open Bull Board
          </Button>
        </form>
      </OtherPage>
    </>
  );
}
