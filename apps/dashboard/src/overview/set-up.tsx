import { Button, Code } from '@mantine/core';
import { Circle, CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAgents, useProjects, useRoutes } from '../api/lists.js';
import { NewRunButton } from '../runs/new-run.js';
import { pathTo } from '../ui/links.js';
import { Panel, Section } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Row, Rows } from './rows.js';

const linkButton = (to: string, label: string) => (variant: string) => (
  <Button component={Link} to={to} size="xs" variant={variant}>
    {label}
  </Button>
);

interface Step {
  title: string;
  detail: ReactNode;
  isDone: boolean;
  action: (variant: string) => ReactNode;
}

export function SetUp() {
  const [agents, projects, routes] = [useAgents(), useProjects(), useRoutes()];
  const steps: Step[] = [
    {
      title: 'Connect an agent',
      detail: (
        <>
          Run <Code>parallax init</Code> on the machine that has Hermes, or another agent's command. If Parallax already
          runs there, follow it with <Code>parallax reload</Code>.
        </>
      ),
      isDone: !!agents.data?.length,
      action: linkButton('/agents', 'See agents'),
    },
    {
      title: 'Add a project',
      detail: "A repository, a tracker's team or a webhook for Parallax to watch.",
      isDone: !!projects.data?.length,
      action: linkButton('/projects', 'Add a project'),
    },
    {
      title: 'Create a route',
      detail: 'It says which change goes to which agent, and with what prompt. Start from a template.',
      isDone: !!routes.data?.length,
      action: linkButton(pathTo.newRoute(), 'Create a route'),
    },
    {
      title: 'See a first run',
      detail: 'Make a change that your route matches, or give an agent a prompt of your own.',
      isDone: false,
      action: (variant) => <NewRunButton size="xs" icon={undefined} variant={variant} />,
    },
  ];
  const next = steps.find(({ isDone }) => !isDone);
  return (
    <Section title="Set up Parallax" description="This list gives way to your agents and charts after the first run.">
      <Panel>
        <Loaded<unknown> query={[projects, routes].find(({ data }) => !data) ?? agents}>
          {() => (
            <Rows>
              {steps.map((step) => (
                <Row
                  key={step.title}
                  status={
                    step.isDone
                      ? { label: 'Done', tone: 'good', icon: CircleCheck }
                      : { label: 'To do', tone: 'quiet', icon: Circle }
                  }
                  title={step.title}
                  detail={step.detail}
                  actions={!step.isDone && step.action(step === next ? 'filled' : 'default')}
                />
              ))}
            </Rows>
          )}
        </Loaded>
      </Panel>
    </Section>
  );
}
