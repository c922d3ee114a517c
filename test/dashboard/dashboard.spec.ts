import { describeInBrowser, useDashboard } from '../support/browser.js';
import { useOpenIdProvider } from '../support/openid.js';
import { accidentFlows } from './accidents.flows.js';
import { clickFlows } from './clicks.flows.js';
import { configuringFlows } from './configuring.flows.js';
import { kanbanFlows } from './kanban.flows.js';
import { operatingFlows } from './operating.flows.js';
import { peopleFlows } from './people.flows.js';
import { reportFlows } from './report.flows.js';
import { routingFlows } from './routing.flows.js';
import { runFlows } from './runs.flows.js';
import { signInFlows } from './sign-in.flows.js';
import { verificationFlows } from './verification.flows.js';
import { talkingFlows } from './talking.flows.js';
import { typingFlows } from './typing.flows.js';
import { waitingFlows } from './waiting.flows.js';
import { workflowFlows } from './workflows.flows.js';

const provider = await useOpenIdProvider();

// One product and one browser serve every flow, since starting them costs more than the flows do.
describeInBrowser('the dashboard', () => {
  const dashboard = useDashboard({ idleAgents: 68, env: provider.env });

  describe('signing in', () => signInFlows(dashboard));
  describe('people and keys', () => peopleFlows(dashboard));
  describe('runs', () => runFlows(dashboard));
  describe('operating', () => operatingFlows(dashboard));
  describe('the board', () => kanbanFlows(dashboard));
  describe('verification', () => verificationFlows(dashboard));
  describe('the report and pull requests', () => reportFlows(dashboard));
  describe('holds, explain and retries', () => routingFlows(dashboard));
  describe('channels and search', () => talkingFlows(dashboard));
  describe('waits, and work that did not go through', () => waitingFlows(dashboard));
  describe('configuring', () => configuringFlows(dashboard));
  describe('workflows', () => workflowFlows(dashboard));
  describe('controls that move, and confirmations', () => clickFlows(dashboard));
  describe('pickers, numbers and drafts', () => typingFlows(dashboard));
  describe('double clicks, lost answers and stale copies', () => accidentFlows(dashboard));
});
