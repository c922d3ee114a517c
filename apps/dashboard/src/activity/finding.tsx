import type { ReactNode } from 'react';
import type { FindingDto } from '#sdk';
import { capitalised, nameOfActor } from '#wording';
import { ResumeButton } from '../agents/pause.js';
import { PollNowButton } from '../projects/poll-now-button.js';
import { RequestActions } from '../queue/request-actions.js';
import { LinkButton, pathTo } from '../ui/links.js';
import { Notice } from '../ui/notice.js';

const AGENTS: Page = ['See agents', '/agents'];
const BUDGETS: Page = ['See budgets', '/settings/budgets'];
const PROJECTS: Page = ['See projects', '/projects'];

type Page = [label: string, to: string];

/** By a finding's code, the page on which its cause is mended. */
const PAGES: Record<string, Page> = {
  'agent-missing': AGENTS,
  'agent-disabled': AGENTS,
  'agent-offline': AGENTS,
  budget: BUDGETS,
  'item-rate': BUDGETS,
  filtered: PROJECTS,
  'no-project': PROJECTS,
  'poll-failing': PROJECTS,
  'no-routes': ['Create a route', pathTo.newRoute()],
};

/** Shows an obstacle with the buttons that follow its advice. `runButton` runs the route that it is in the way of. */
export function Finding({ finding, runButton }: { finding: FindingDto; runButton?: ReactNode }) {
  const { code, reason, advice, remedy, request, paused } = finding;
  const page = PAGES[code];
  const actions = (
    <>
      {remedy === 'run' && runButton}
      {remedy === 'poll' && <PollNowButton />}
      {request && (remedy === 'release' || remedy === 'drop') && <RequestActions request={request} size="xs" />}
      {paused && <ResumeButton target={paused} />}
      {page && (
        <LinkButton to={page[1]} size="xs">
          {page[0]}
        </LinkButton>
      )}
    </>
  );
  return (
    <Notice tone="attention" title={capitalised(nameOfActor(reason))} actions={(remedy ?? page) && actions}>
      {advice}
    </Notice>
  );
}
