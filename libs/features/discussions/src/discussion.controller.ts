import { Controller, Get, Param } from '@nestjs/common';
import { Credentials } from '#domain/projects';
import { Runs } from '#domain/runs';
import { CurrentCaller, Requires, type Caller } from '#platform/access';
import { Field, Operation, optional } from '#platform/http';
import type { ItemContext } from '#runner/executors';
import { TrackerError } from '#sources/port';
import { briefOf, filesOf } from './discussion-text.js';
import { ItemDiscussions } from './item-discussions.js';

export class DiscussionFileDto {
  @Field.string('Lower-case letters, digits, dots, hyphens and underscores.') name!: string;
  @Field.string('What the file holds. The prompt lists it beside the name.') about!: string;
  @Field.string('Its content, in base64.') data!: string;
}

export class RunDiscussionDto implements ItemContext {
  @Field.objects('For the folder `PARALLAX_CONTEXT`. A run without an item has none.', DiscussionFileDto)
  files!: DiscussionFileDto[];
  @Field.strings('Lines for the prompt, with the short form of the discussion.') brief!: string[];
  @Field.string('Why the discussion could not be read.', optional) problem?: string;
  @Field.boolean('With `problem`: asking again may help.', optional) mayPass?: boolean;
}

@Controller('v1/runner')
@Requires('runner')
export class DiscussionController {
  constructor(
    private readonly runs: Runs,
    private readonly credentials: Credentials,
    private readonly discussions: ItemDiscussions,
  ) {}

  @Get('runs/:id/discussion')
  @Operation("Read the discussion and the images of a run's item from its tracker", RunDiscussionDto, {
    description: "Strangers' comments are left out. Nothing is stored, since the links to images expire in minutes.",
  })
  async runnerDiscussion(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<RunDiscussionDto> {
    const { itemId, endedAt } = await this.runs.get(orgId, id);
    try {
      const shown = itemId && !endedAt ? await this.discussions.read(itemId) : undefined;
      if (!shown) return { files: [], brief: [] };
      const mask = await this.credentials.maskerFor(orgId);
      return { files: filesOf(shown, mask), brief: briefOf(shown, mask) };
    } catch (error) {
      if (!(error instanceof TrackerError)) throw error;
      return { files: [], brief: [], problem: error.message, mayPass: error.kind === 'transient' };
    }
  }
}
