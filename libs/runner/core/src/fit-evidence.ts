import { truncate, type Evidence, type GateResult } from '#rules';
import { keepTail } from '#runner/executors';

/** Evidence with every text masked, and with texts and lists cut to `share` of their usual room. No verdict is lost. */
export function fitEvidence(evidence: Evidence, mask: (text: string) => string, share: number): Evidence {
  const room = (usual: number, least = 0) => Math.max(Math.floor(usual * share), least);
  const line = (text: string, usual = 300) => truncate(mask(text), room(usual, 60));
  const gates = (all: GateResult[], usual: number) =>
    all.map((gate) => ({
      ...gate,
      command: line(gate.command, 4000),
      output: keepTail(mask(gate.output), room(gate.exitCode === 0 ? usual : 9000, 1)),
    }));

  const { diff, commits, checks, claims, merges, filesLeft } = evidence;
  const whole = mask(diff.patch);
  const patchRoom = room(256 * 1024);
  const patch = whole.length <= patchRoom ? whole : whole.slice(0, whole.lastIndexOf('\n', patchRoom) + 1);
  const files = diff.files.slice(0, room(500)).map((file) => ({ ...file, path: line(file.path, 1000) }));
  return {
    lane: evidence.lane,
    commits: commits.slice(-room(200, 1)).map(({ sha, subject }) => ({ sha, subject: line(subject) })),
    diff: { ...diff, files, patch, isCut: diff.isCut || patch !== whole || files.length < diff.files.length },
    checks: checks.map((check) => ({ ...check, detail: line(check.detail, 4000) })),
    gates: gates(evidence.gates, 9000),
    // The server knows a claim by its text.
    claims: claims.map((claim) => ({ ...claim, text: mask(claim.text), detail: line(claim.detail) })),
    unchecked: evidence.unchecked?.map((why) => line(why, 4000)),
    files: evidence.files?.map((file) => ({ ...file, path: line(file.path, 1000) })),
    filesLeft: filesLeft && { ...filesLeft, paths: filesLeft.paths.map((path) => line(path)) },
    merges: merges?.map((merge) => ({
      ...merge,
      conflicts: merge.conflicts.slice(0, room(200, 1)).map((path) => line(path, 1000)),
      gates: gates(share < 0.01 ? merge.gates.filter(({ exitCode }) => exitCode !== 0) : merge.gates, 1000),
    })),
  };
}
