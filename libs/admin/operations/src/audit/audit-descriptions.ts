import type { AuditData } from '#platform/events';
import { capitalised } from '#wording';

/** What each endpoint did, by its name in the SDK. `%` stands for the thing that it was done to. */
const CALL_DESCRIPTIONS: Record<string, string> = {
  answerApproval: 'Answered an approval in the run %',
  answerQuestion: 'Answered a question in the run %',
  applyConfig: 'Applied a config that changed nothing',
  approveGate: 'Approved a gate of %',
  archiveCard: 'Archived the card %',
  beginPrune: 'Began a prune',
  bulkRetryEffects: 'Sent failed writes again',
  bulkRetryRuns: 'Retried several runs',
  cancelRun: 'Canceled the run %',
  cancelWorkflowRun: 'Canceled the workflow run %',
  changeQueue: 'Changed the queue % or its jobs in Bull Board',
  commentOnCard: 'Commented on the card %',
  createCard: 'Added the card %',
  createOrganization: 'Made the organization %',
  createRun: 'Asked for a run %',
  createSignInLink: 'Made a sign-in link',
  createTask: 'Filed a task %',
  createTerminalCode: 'Made a code that signs a terminal in',
  dismissQuestion: 'Dismissed the question of the run %',
  dismissStuckRun: 'Dismissed the stuck run %',
  dropRequest: 'Dropped the request %',
  dropRequests: 'Dropped several requests',
  editCard: 'Edited the card %',
  endPrune: 'Ended a prune',
  forgetRunner: 'Forgot the runner %',
  integrateCards: 'Integrated cards',
  moveCard: 'Moved the card %',
  pause: 'Paused %',
  pauseQueue: 'Paused the queue % in Bull Board',
  pauseQueues: 'Paused every queue in Bull Board',
  pauseWorkflow: 'Paused the workflow %',
  rebuild: 'Rebuilt the lists from the event log',
  redeliver: 'Sent a notification again',
  reinvitePerson: 'Made a new sign-in link for %',
  rejectGate: 'Rejected a gate of %',
  releaseRequest: 'Released the request %',
  releaseRequests: 'Released several requests',
  removeRecords: 'Pruned records',
  replyToQuestion: 'Answered the question of the run %',
  restoreCard: 'Restored the card %',
  resume: 'Resumed %',
  resumeQueue: 'Resumed the queue % in Bull Board',
  resumeQueues: 'Resumed every queue in Bull Board',
  resumeWorkflow: 'Resumed the workflow %',
  resync: 'Asked for a poll',
  retryEffects: 'Sent again the failed writes of the run %',
  retryRun: 'Retried the run %',
  retryWorkflowRun: 'Retried the workflow run %',
  runRoute: 'Ran the route %',
  saveReaderPlace: 'Marked messages as read in %',
  sendCardBack: 'Sent back the card %',
  sendMessage: 'Sent a message to %',
  startWorkflow: 'Started the workflow %',
  steerRun: 'Steered the run %',
  testSlack: 'Sent a test to Slack',
  testWebhook: 'Sent a test to the webhook %',
};

/** The changes that "Added", "Changed" or "Removed the KIND" would say badly. */
const CHANGE_DESCRIPTIONS: Record<string, string> = {
  'added key': 'Made the key %',
  'removed key': 'Revoked the key %',
  'added person': 'Added %',
  'changed person': 'Changed %',
  'removed person': 'Removed %',
  'added session': 'Signed in as %',
  'removed session': 'Ended a session of %',
};

const GENERATED_ID = /^[a-z]+_[\da-f]{16,}/;

/** The fields of a call that name what it was about, when its path does not. */
const NAMING_FIELDS = ['title', 'name', 'agentProfile', 'routeId', 'projectId'];

/** A value is stored as JSON, unless it was withheld or cut. */
function textIn(value: string | null | undefined): string | undefined {
  return value && /^"(?:[^"\\]|\\.)*"$/.test(value) ? (JSON.parse(value) as string) : undefined;
}

/** The ids whose names could describe the entry. A gate's id is its workflow run's, with a number. */
export function subjectIdsOf({ subjectId, details = [] }: AuditData): string[] {
  const id =
    subjectId?.replace(/^(wfr_\w+)-\d+$/, '$1') ?? textIn(details.find(({ path }) => path === 'routeId')?.value);
  return id ? [id] : [];
}

function subjectOf(data: AuditData, names: Map<string, string>): string {
  const { kind, action = '', subjectId, subjectName, changes = [], details = [] } = data;
  if (kind && kind === subjectId) return '';
  if (action.includes('Card') && subjectId) return `#${subjectId.replace(/^\D+/, '')}`;
  if (details.some(({ path, value }) => path === 'all' && value === 'true')) return 'everything';
  const renaming = changes.find(({ path }) => path === (kind === 'webhook' ? 'description' : 'name'));
  const name = [
    subjectName,
    textIn(renaming?.after ?? renaming?.before),
    ...subjectIdsOf(data).map((id) => names.get(id)),
    subjectId,
    ...NAMING_FIELDS.map((field) => textIn(details.find(({ path }) => path === field)?.value)),
  ].find((candidate) => candidate && !GENERATED_ID.test(candidate));
  return name ? `“${name}”` : '';
}

/** A sentence with names in place of paths and ids. It is made as an entry is read, so that old entries get one too. */
export function describeEntry(summary: string, data: AuditData, names: Map<string, string>): string {
  const { kind, action = '' } = data;
  const [verb = ''] = summary.split(' ');
  // A call that is not listed is described by its name, so `saveRoute` reads "Save route".
  const pattern = kind
    ? (CHANGE_DESCRIPTIONS[`${verb} ${kind}`] ?? `${verb} the ${kind} %`)
    : (CALL_DESCRIPTIONS[action] ?? `${action.replace(/[A-Z]/g, ' $&').toLowerCase() || summary} %`);
  const subject = subjectOf(data, names);
  return capitalised(subject ? pattern.replace('%', () => subject) : pattern.replace(/( (of|for|to|in))? %/, ''));
}
