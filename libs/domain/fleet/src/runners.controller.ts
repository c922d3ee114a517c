import { Controller, Delete, Get, Param, Query } from '@nestjs/common';
import { actorOf, CurrentCaller, type Caller } from '#platform/access';
import { Field, ListQuery, OK, OkDto, Operation, PageDto, pageOfList, QueryField } from '#platform/http';
import { Runners } from './runners.js';

export class RunnerDto {
  @Field.string('Its id.')
  id!: string;

  @Field.string('Its name.')
  name!: string;

  @Field.string('The machine it runs on.', { nullable: true })
  hostname!: string | null;

  @Field.string('Its Parallax version.', { nullable: true })
  version!: string | null;

  @Field.time('When its process started. For a runner that sends no heartbeat, when it last said hello.')
  startedAt!: Date;

  @Field.time('When it last made a request.')
  lastSeenAt!: Date;

  @Field.boolean('Silent for PARALLAX_RUNNER_STALE_SECONDS, which is 90 by default.')
  stale!: boolean;

  @Field.boolean('Whether Hermes answers for all its Hermes agents. Null when unreported.', { nullable: true })
  hermesOk!: boolean | null;

  @Field.string('Which agents Hermes does not answer for, and why.', { nullable: true })
  hermesDetail!: string | null;

  @Field.integer('Its runs in flight, by its own count. Null when unreported.', { nullable: true })
  activeRuns!: number | null;

  @Field.string('The last trouble that it logged since it started.', { nullable: true })
  lastError!: string | null;

  @Field.strings('The profiles that it offers.')
  agents!: string[];
}

export class ForgetRunnerQuery {
  @QueryField.boolean('Even if it is not stale, or has runs. Those are canceled by force.')
  force?: boolean;

  @QueryField.boolean('Cancel its runs by force. It is still refused if the runner is not stale.')
  cancelRuns?: boolean;
}

export class RunnerListDto extends PageDto {
  @Field.objects('By name.', RunnerDto)
  runners!: RunnerDto[];
}

@Controller('v1/runners')
export class RunnersController {
  constructor(private readonly runners: Runners) {}

  @Get()
  @Operation('List runners', RunnerListDto)
  async listRunners(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<RunnerListDto> {
    const { rows, nextCursor } = pageOfList(await this.runners.list(orgId), query);
    return {
      runners: rows.map(({ orgId, greetedAt, staleSeconds, ...shown }) => shown),
      nextCursor,
    };
  }

  @Delete(':id')
  @Operation('Forget a runner that is gone for good', OkDto, {
    description:
      'Agents that only it offers go with it, and requests that named it are dropped. Its key is not revoked.',
  })
  async forgetRunner(
    @CurrentCaller() caller: Caller,
    @Param('id') runnerId: string,
    @Query() { force = false, cancelRuns = false }: ForgetRunnerQuery,
  ): Promise<OkDto> {
    await this.runners.forget({
      orgId: caller.orgId,
      runnerId,
      actor: actorOf(caller),
      force,
      cancelRuns: cancelRuns || force,
    });
    return OK;
  }
}
