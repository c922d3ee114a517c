import { Module } from '@nestjs/common';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { ClearanceController } from './clearance.controller.js';
import { FollowUps } from './follow-ups.js';
import { Inspector } from './inspector.js';
import { Judge } from './judge.js';
import { PullWriter } from './pull-text/pull-writer.js';
import { UnseenCloses } from './unseen-closes.js';
import { VERIFICATION_RETENTION, VERIFICATION_TIMES, Verifications } from './verifications.js';
import { VerifyStep } from './verify.step.js';

@Module({
  imports: [AgentLockModule, FleetModule, ProjectsModule, RunsModule],
  controllers: [ClearanceController],
  providers: [
    Verifications,
    UnseenCloses,
    PullWriter,
    Inspector,
    FollowUps,
    Judge,
    VerifyStep,
    VERIFICATION_TIMES,
    VERIFICATION_RETENTION,
  ],
})
export class VerificationModule {}
