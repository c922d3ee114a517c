import type { RunDto } from '#sdk';
import { questionOf } from './runs.js';
import type { Session } from './verb.js';

/** Says on stderr why an active run is not moving, once for each new reason. */
export function progressTeller({ out, spell }: Session): (run: RunDto) => void {
  let told: string | null = null;
  return (run) => {
    const reason = run.approvalDetail?.id ?? run.statusReason;
    if (reason && reason !== told) {
      out.note(
        run.approvalDetail
          ? `The agent asks for approval: ${questionOf(run)}\nAnswer with: ${spell(`approve ${run.id}`)}`
          : `Waiting: ${reason}`,
      );
    }
    told = reason;
  };
}
