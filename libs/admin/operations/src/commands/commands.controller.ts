import { Body, Controller, Get, Post } from '@nestjs/common';
import { CurrentCaller, Requires, type Caller } from '#platform/access';
import { OK, OkDto, Operation } from '#platform/http';
import { CommandListDto, CommandReportDto, RunningCommands } from './running-commands.js';

@Controller('v1/commands')
export class CommandsController {
  constructor(private readonly commands: RunningCommands) {}

  @Get()
  @Operation('List the CLI commands that are running', CommandListDto)
  async listCommands(@CurrentCaller() { orgId }: Caller): Promise<CommandListDto> {
    return { commands: await this.commands.list(orgId) };
  }

  @Post()
  @Requires('reader')
  @Operation('Say that a CLI command is running', OkDto, { description: 'It is listed for 15 seconds.' })
  async reportCommand(@CurrentCaller() caller: Caller, @Body() report: CommandReportDto): Promise<OkDto> {
    await this.commands.report(caller, report);
    return OK;
  }
}
