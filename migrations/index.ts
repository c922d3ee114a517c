import { Pipeline1798200000000 } from './1798200000000-pipeline.js';
import { Limits1798200100000 } from './1798200100000-limits.js';
import { Fleet1798200300000 } from './1798200300000-fleet.js';
import { Operations1798200400000 } from './1798200400000-operations.js';
import { Dashboard1798200500000 } from './1798200500000-dashboard.js';
import { Notifications1798200600000 } from './1798200600000-notifications.js';
import { Streams1798200700000 } from './1798200700000-streams.js';
import { Board1798200800000 } from './1798200800000-board.js';
import { Workflows1798200900000 } from './1798200900000-workflows.js';
import { Verification1798201000000 } from './1798201000000-verification.js';
import { Channels1798201100000 } from './1798201100000-channels.js';
import { AgentTools1798201200000 } from './1798201200000-agent-tools.js';
import { Beads1798201300000 } from './1798201300000-beads.js';
import { Archive1798201400000 } from './1798201400000-archive.js';
import { PrunesAndCommands1798201410000 } from './1798201410000-prunes-and-commands.js';
import { Restore1798201500000 } from './1798201500000-restore.js';
import { RequestsByLogin1798201600000 } from './1798201600000-requests-by-login.js';
import { MissingPermissions1798300100000 } from './1798300100000-missing-permissions.js';
import { UsageLimits1798300200000 } from './1798300200000-usage-limits.js';
import { Parking1798301100000 } from './1798301100000-parking.js';
import { IdempotencyKeys1798301200000 } from './1798301200000-idempotency-keys.js';
import { Versions1798301210000 } from './1798301210000-versions.js';
import { Clock1798301300000 } from './1798301300000-clock.js';
import { Sources1798301400000 } from './1798301400000-sources.js';
import { ExactTrust1798302000000 } from './1798302000000-exact-trust.js';
import { RunFiles1798420000000 } from './1798420000000-run-files.js';
import { DeferralCodes1798500000000 } from './1798500000000-deferral-codes.js';
import { OpenItems1798590000000 } from './1798590000000-open-items.js';
import { PollProgress1798600000001 } from './1798600000001-poll-progress.js';
import { SavePasses1798620000000 } from './1798620000000-save-passes.js';
import { RequestsByItem1798620010000 } from './1798620010000-requests-by-item.js';
import { Accounts1798630000000 } from './1798630000000-accounts.js';
import { CardIntegration1798640000000 } from './1798640000000-card-integration.js';
import { PullRequests1798650000000 } from './1798650000000-pull-requests.js';
import { PullRequestRetries1798650000001 } from './1798650000001-pull-request-retries.js';
import { Questions1798660000000 } from './1798660000000-questions.js';
import { RouteProjects1798670000000 } from './1798670000000-route-projects.js';
import { RemovedRoutesByProject1798670000001 } from './1798670000001-removed-routes-by-project.js';
import { People1798680000000 } from './1798680000000-people.js';
import { ReportIndexes1798690000000 } from './1798690000000-report-indexes.js';
import { DailyReport1798690000001 } from './1798690000001-daily-report.js';
import { DestinationLeases1798720000000 } from './1798720000000-destination-leases.js';

/** Oldest first. A released migration is never edited: add another. */
export const MIGRATIONS = [
  Pipeline1798200000000,
  Limits1798200100000,
  Fleet1798200300000,
  Operations1798200400000,
  Dashboard1798200500000,
  Notifications1798200600000,
  Streams1798200700000,
  Board1798200800000,
  Workflows1798200900000,
  Verification1798201000000,
  Channels1798201100000,
  AgentTools1798201200000,
  Beads1798201300000,
  Archive1798201400000,
  PrunesAndCommands1798201410000,
  Restore1798201500000,
  RequestsByLogin1798201600000,
  MissingPermissions1798300100000,
  UsageLimits1798300200000,
  Parking1798301100000,
  IdempotencyKeys1798301200000,
  Versions1798301210000,
  Clock1798301300000,
  Sources1798301400000,
  ExactTrust1798302000000,
  RunFiles1798420000000,
  DeferralCodes1798500000000,
  OpenItems1798590000000,
  PollProgress1798600000001,
  SavePasses1798620000000,
  RequestsByItem1798620010000,
  Accounts1798630000000,
  CardIntegration1798640000000,
  PullRequests1798650000000,
  PullRequestRetries1798650000001,
  Questions1798660000000,
  RouteProjects1798670000000,
  RemovedRoutesByProject1798670000001,
  People1798680000000,
  ReportIndexes1798690000000,
  DailyReport1798690000001,
  DestinationLeases1798720000000,
];
