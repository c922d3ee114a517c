import { Controller, Get } from '@nestjs/common';
import { SOURCES, type Described, type FormField } from '#descriptions';
import { Operation } from '#platform/http';
import { SourceListDto, type SourceApiDto, type SourceDto } from './sources.dto.js';

const toRows = (form: readonly (readonly FormField[])[]) => form.map((fields) => ({ fields }));

function toApiDto({ defaultUrl, urlHint, tokenAdvice, app }: NonNullable<Described['api']>): SourceApiDto {
  return {
    defaultUrl: defaultUrl ?? null,
    urlHint,
    tokenAdvice,
    app: app ? { name: app.name, form: toRows(app.form) } : null,
  };
}

function toSourceDto(source: Described): SourceDto {
  const { provider, name, icon, trust, triggers, writes, isPolled, takesWebhooks, watching, api } = source;
  return {
    provider,
    name,
    icon,
    trusts: trust.who === 'roles' ? `Accounts with ${trust.role} or more.` : `Everyone. ${trust.because}`,
    triggers,
    writes,
    states: source.states?.names ?? null,
    isPolled,
    takesWebhooks,
    hostsCode: !!source.code,
    form: watching ? toRows(watching.form) : null,
    summarisedFilters: watching?.summarised ?? [],
    api: api ? toApiDto(api) : null,
    account: source.account ?? null,
  };
}

@Controller('v1/sources')
export class SourcesController {
  @Get()
  @Operation('List the kinds of source, with what each can do and the form for its projects', SourceListDto)
  listSources(): SourceListDto {
    return { sources: SOURCES.map(toSourceDto) };
  }
}
