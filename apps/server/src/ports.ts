import type { Abstract, Type } from '@nestjs/common';
import { WORKFLOW_SECTION } from '#admin/apply';
import { ItemNotes } from '#admin/insight';
import { MetricsRecorder } from '#admin/operations';
import { Credentials, OtherSecrets, RunnerStores } from '#domain/projects';
import { StoreCalls, StoreOffers } from '#features/beads';
import { BoardSweep, CardOutcomes, CardTable, RoutedWork } from '#features/board';
import { Alerts, DailyReports, DestinationSecrets, DiskAlarm } from '#features/notifications';
import { QuestionReplies, Questions } from '#features/questions';
import { PullRequestNotes, RoundPushGuard } from '#features/pull-requests';
import { PushGuard } from '#features/verification';
import { WorkflowRuns, Workflows, WorkflowSection } from '#features/workflows';
import { ItemRules, RouteList, WorkflowLines } from '#pipeline/agent-lock';
import { CardWrites } from '#pipeline/outcomes';
import { Replies, Routes } from '#pipeline/routing';
import { Idempotency, UnknownKeyCounter } from '#platform/access';
import { Projection, Publisher, SecretMasks } from '#platform/events';
import { SweepTask } from '#platform/queue';

const one = <Port>(port: Abstract<Port>, adapter: Type<NoInfer<Port>>) => ({ provide: port, useExisting: adapter });

const several = <Port>(port: Abstract<Port>, adapters: Type<NoInfer<Port>>[]) => ({
  provide: port,
  inject: adapters,
  useFactory: (...all: Port[]) => all,
});

/** The provider behind each port, by which a lib calls a higher one. The server does not start if one is missing. */
export const PORTS = [
  one(SecretMasks, Credentials),
  one(UnknownKeyCounter, MetricsRecorder),
  one(OtherSecrets, DestinationSecrets),
  one(RunnerStores, StoreCalls),
  one(CardWrites, CardOutcomes),
  one(Replies, QuestionReplies),
  one(ItemNotes, PullRequestNotes),
  one(PushGuard, RoundPushGuard),
  one(RouteList, Routes),
  one(WorkflowLines, Workflows),
  { provide: WORKFLOW_SECTION, useExisting: WorkflowSection },
  several(ItemRules, [RoutedWork, StoreOffers]),
  several(Projection, [WorkflowRuns, CardTable]),
  several(SweepTask, [Idempotency, Publisher, BoardSweep, Questions, Alerts, DiskAlarm, DailyReports]),
];
