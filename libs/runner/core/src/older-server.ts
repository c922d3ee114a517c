import type { ProgressDto } from '#sdk';

/** The same progress for a server that knows nothing of steering or clarifying questions, and refuses their fields. */
export function forOlderServer({ steering, approval, ...progress }: ProgressDto): ProgressDto {
  if (approval?.kind !== 'clarify') return { ...progress, approval };
  const reason = `The agent asks a question, which this server is too old to answer: ${approval.question ?? ''}`;
  return { ...progress, status: 'running', reason };
}
