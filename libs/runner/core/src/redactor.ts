import { cleanText, maskOutput, maskSecrets, SHORTEST_SECRET, truncate, type Evidence, type GateResult } from '#rules';
import {
  keepTail,
  type AgentInventory,
  type RunProgress,
  type RunResult,
  type TranscriptEntry,
} from '#runner/executors';

/** Evidence with every text masked, and with texts and lists cut to `share` of their usual room. No verdict is lost. */
function fitEvidence(evidence: Evidence, mask: (text: string) => string, share: number): Evidence {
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

/** JSON makes at most 6 bytes of a character, so an entry stays under 64 KiB. */
const ENTRY_PIECE = /.{1,8000}/gsu;
const TITLE_CHARACTERS = 200;
const DETAIL_CHARACTERS = 8000;
const NAME_CHARACTERS = 100;
const MOST_NAMES = 300;

/** Leaves room in a 1 MiB report for the rest of the result, and for the progress. */
const OUTPUT_BYTES = 800 * 1024;

/** The evidence takes this much at most, which the output then lacks. */
const EVIDENCE_BYTES = 400 * 1024;

export const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** Masks the secrets in what an executor reports, and then cuts it to size, before it is stored or sent. */
export class Redactor {
  /** The list only grows, because a run may outlast the config that it began under. */
  secrets: readonly string[] = [];

  learn(secrets: readonly string[]): void {
    this.secrets = [...new Set([...this.secrets, ...secrets.filter(({ length }) => length >= SHORTEST_SECRET)])];
  }

  entries({ title, groupId, message, ...rest }: TranscriptEntry): TranscriptEntry[] {
    const heading = { title: this.short(title, TITLE_CHARACTERS), groupId: this.short(groupId, TITLE_CHARACTERS) };
    return (this.mask(message).match(ENTRY_PIECE) ?? []).map((piece) => ({ ...rest, ...heading, message: piece }));
  }

  progress({ reason, approval, steering, ...rest }: RunProgress): RunProgress {
    return {
      ...rest,
      reason: this.short(reason),
      approval: approval && {
        ...approval,
        command: this.short(approval.command),
        description: this.short(approval.description),
        question: this.short(approval.question),
        choices: approval.choices.map((choice) => this.short(choice) ?? ''),
      },
      steering: steering && {
        ...steering,
        outcomes: steering.outcomes.map((outcome) => ({ ...outcome, detail: this.short(outcome.detail) })),
      },
    };
  }

  result({ output, error, evidence: whole, ...rest }: RunResult): RunResult {
    const evidence = whole && this.evidence(whole);
    const room = OUTPUT_BYTES - (evidence ? jsonBytes(evidence) : 0);
    return {
      ...rest,
      output: output && fitTail(this.mask(output), room),
      error: this.short(error),
      evidence,
    };
  }

  inventory({ model, provider, toolsets, skills }: AgentInventory): AgentInventory {
    const names = (all?: string[]) =>
      all?.slice(0, MOST_NAMES).flatMap((name) => this.short(name, NAME_CHARACTERS) ?? []);
    return {
      model: this.short(model, TITLE_CHARACTERS),
      provider: this.short(provider, TITLE_CHARACTERS),
      toolsets: names(toolsets),
      skills: names(skills),
    };
  }

  short(text: string | undefined, max = DETAIL_CHARACTERS): string | undefined {
    return text ? truncate(this.mask(text), max) : undefined;
  }

  /** Undefined when even the smallest form of the evidence is too large. */
  private evidence(whole: Evidence): Evidence | undefined {
    for (let share = 1; share > 0.001; share /= 2) {
      const evidence = fitEvidence(whole, (text) => this.mask(text), share);
      if (jsonBytes(evidence) <= EVIDENCE_BYTES) return evidence;
    }
    return undefined;
  }

  private mask(text: string): string {
    return maskOutput(cleanText(text), (part) => maskSecrets(part, this.secrets));
  }
}

/** The end of a text, in at most `maxBytes` of JSON. */
export function fitTail(text: string, maxBytes: number): string {
  for (let max = maxBytes; ; max = Math.floor(max * 0.8)) {
    const tail = keepTail(text, max);
    if (max === 0 || jsonBytes(tail) <= maxBytes) return tail;
  }
}
