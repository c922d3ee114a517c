import { Module } from '@nestjs/common';
import { AgentLockModule } from '#agent-lock';
import { FleetModule } from '#fleet';
import { ProjectsModule } from '#projects';
import { RunsModule } from '#runs';
import { FollowUps } from './follow-ups.js';
import { Inspector } from './inspector.js';
import { Judge } from './judge.js';
import { VERIFICATION_TIMES, Verifications } from './verifications.js';
import { VerifyStep } from './verify.step.js';

@Module({
  imports: [AgentLockModule, FleetModule, ProjectsModule, RunsModule],
  providers: [Verifications, Inspector, FollowUps, Judge, VerifyStep, VERIFICATION_TIMES],
})
export class VerificationModule {}
