import type { RunDto } from '#sdk';
import { howToAnswer, questionOf } from './run-question.js';
import type { Session } from './verb.js';

function whyWaiting(session: Session, run: RunDto): string {
  if (!run.approvalDetail) return `Waiting: ${run.statusReason}`;
  const asks = run.approvalDetail.kind === 'clarify' ? 'asks' : 'asks for approval';
  return [`The agent ${asks}: ${questionOf(session, run)}`, howToAnswer(session, run)].filter(Boolean).join('\n');
}

/** Says on stderr why an active run is not moving, once for each new reason. */
export function progressTeller(session: Session): (run: RunDto) => void {
  let told: string | null = null;
  return (run) => {
    const reason = run.approvalDetail?.id ?? run.statusReason;
    if (reason && reason !== told) session.out.note(whyWaiting(session, run));
    told = reason;
  };
}
