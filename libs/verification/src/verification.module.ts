import { Module } from '@nestjs/common';
import { AgentLockModule } from '#agent-lock';
import { FleetModule } from '#fleet';
import { ProjectsModule } from '#projects';
import { RunsModule } from '#runs';
import { ClearanceController } from './clearance.controller.js';
import { FollowUps } from './follow-ups.js';
import { Inspector } from './inspector.js';
import { Judge } from './judge.js';
import { UnseenCloses } from './unseen-closes.js';
import { VERIFICATION_TIMES, Verifications } from './verifications.js';
import { VerifyStep } from './verify.step.js';

@Module({
  imports: [AgentLockModule, FleetModule, ProjectsModule, RunsModule],
  controllers: [ClearanceController],
  providers: [Verifications, UnseenCloses, Inspector, FollowUps, Judge, VerifyStep, VERIFICATION_TIMES],
})
export class VerificationModule {}
