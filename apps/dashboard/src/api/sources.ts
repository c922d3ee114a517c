import type { SourceDto } from '#sdk';
import { useApiQuery } from './queries.js';

/** The kinds of source, as each describes itself. It is empty until it has loaded. */
export const useSources = (): SourceDto[] =>
  useApiQuery(['sources'], (api) => api.listSources(), { live: false }).data?.sources ?? [];

export const useSource = (provider: string | undefined) => useSources().find((source) => source.provider === provider);

export const sourceNameIn = (sources: SourceDto[], provider: string) =>
  sources.find((source) => source.provider === provider)?.name ?? provider;
