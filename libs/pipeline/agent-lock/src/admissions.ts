import { Inject, Injectable } from '@nestjs/common';
import type { StoredItem } from '#domain/projects';
import type { NewRun } from '#domain/runs';
import { resumedPrompt, type Resumption } from '#rules';
import type { Absence, Deferral, Hold, Work, WorkRequest } from './request.entity.js';
import type { LineOwner } from './workflow-agents.js';

export interface Turn<Kind extends Work> {
  request: WorkRequest<Kind>;
  /** The request's item, which is locked. */
  item: StoredItem | undefined;
  agent: LineOwner;
  /** The id that the run will have. */
  runId: string;
}

type AdmittedRun = Pick<NewRun, 'route' | 'routeVersion' | 'trigger' | 'title' | 'execution'>;

export type Admission =
  | { drop: string }
  | { hold: Hold }
  | { park: Absence }
  /** The request was out of date and has been changed, so the line is read again. */
  | { changed: true }
  /** Something must be found out first. The request keeps its place, and is passed over until `Requests.resume`. */
  | { defer: Deferral }
  | {
      run: AdmittedRun;
      /** Called only once nothing else stands in the way. */
      claim?: () => Promise<void>;
    };

/** Decides on a request in the transaction that makes its run, so a claim always commits together with the run. */
export type Admit<Kind extends Work> = (turn: Turn<Kind>) => Promise<Admission> | Admission;

/** A port to the features that keep items of their own. They may stop or amend any kind of request for such an item. */
export abstract class ItemRules {
  /** Asked before the request's own source. */
  abstract obstacleTo(turn: Turn<Work>): Promise<Admission | undefined>;
  /** Asked once the source has said what to run. */
  abstract amend?(turn: Turn<Work>, execution: NewRun['execution']): Promise<NewRun['execution']>;
}

/** Each source of requests registers here how to tell whether a request is still valid at its turn, and what to run for it. */
@Injectable()
export class Admissions {
  private readonly byKind = new Map<string, Admit<Work>>();

  constructor(@Inject(ItemRules) private readonly itemRules: ItemRules[]) {}

  register<Kind extends Work>(kind: Kind['kind'], admit: Admit<Kind>): void {
    this.byKind.set(kind, admit as Admit<Work>);
  }

  async admit(turn: Turn<Work>): Promise<Admission> {
    for (const rules of this.itemRules) {
      const obstacle = await rules.obstacleTo(turn);
      if (obstacle) return obstacle;
    }
    const { kind, resumes } = turn.request.work;
    const admission = (await this.byKind.get(kind)?.(turn)) ?? { drop: `this version cannot run "${kind}" requests` };
    if (!('run' in admission)) return admission;
    for (const rules of this.itemRules)
      if (rules.amend) admission.run.execution = await rules.amend(turn, admission.run.execution);
    return resumes ? { ...admission, run: resumed(admission.run, resumes, turn.agent.profile) } : admission;
  }
}

/** Gives a run the answers, and the lane and session of the run that asked. Another agent cannot continue that session. */
function resumed(run: AdmittedRun, asked: Resumption, profile: string): AdmittedRun {
  const { prompt, sessionId, lane } = run.execution;
  return {
    ...run,
    trigger: { ...run.trigger, resumes: { runId: asked.runId, questions: asked.exchanges.length } },
    execution: {
      ...run.execution,
      prompt: resumedPrompt(prompt, asked.exchanges),
      sessionId: (profile === asked.agentProfile && asked.sessionId) || sessionId,
      lane: lane && { ...lane, key: asked.laneKey ?? lane.key },
    },
  };
}
