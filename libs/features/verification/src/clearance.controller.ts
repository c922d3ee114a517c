import { Controller, Get, Param } from '@nestjs/common';
import { isCanceling, Runs, type Run } from '#domain/runs';
import { CurrentCaller, Requires, type Caller } from '#platform/access';
import { Field, Operation } from '#platform/http';
import { TrackerError } from '#sources/port';
import { UnseenCloses } from './unseen-closes.js';

export class ClearanceDto {
  @Field.string('Why the branch must not be pushed now. Ask again, until this is absent or a cancel comes.', {
    optional: true,
  })
  obstacle?: string;
}

/** A port to whatever else may keep a run from pushing. It may ask a tracker. */
export abstract class PushGuard {
  abstract obstacleTo(run: Run): Promise<string | undefined>;
}

@Controller('v1/runner')
@Requires('runner')
export class ClearanceController {
  constructor(
    private readonly runs: Runs,
    private readonly closes: UnseenCloses,
    private readonly guard: PushGuard,
  ) {}

  @Get('runs/:id/clearance')
  @Operation("Ask whether a run's branch may be pushed, which reads its item on the tracker", ClearanceDto)
  async runnerClearance(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<ClearanceDto> {
    const run = await this.runs.get(orgId, id);
    // The control that tells the runner of the question may still be on its way.
    if (run.question) return { obstacle: 'The agent has asked a question.' };
    const obstacle = await this.obstacleOnTracker(run);
    // Read again, since the close may have been taken in meanwhile.
    return { obstacle: isCanceling(await this.runs.get(orgId, id)) ? 'The run is being stopped.' : obstacle };
  }

  private async obstacleOnTracker(run: Run): Promise<string | undefined> {
    try {
      return (await this.guard.obstacleTo(run)) ?? (await this.closes.reasonToWait(run));
    } catch (error) {
      if (!(error instanceof TrackerError)) throw error;
      // Waiting would not mend a refused token.
      if (error.kind === 'permanent') return undefined;
      return `Waiting for the tracker, to see that the item is still open. ${error.message}`;
    }
  }
}
