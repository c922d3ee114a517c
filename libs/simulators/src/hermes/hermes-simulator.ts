import { Simulator } from '../shared/simulator.js';
import type { HermesDialect } from './dialect.js';
import { Gateway } from './gateway.js';
import { Profile, type ProfileOptions } from './profile.js';
import { listenerRoutes } from './routes/listener.js';
import type { HermesRun } from './run.js';

/** Plays the agent. One that throws or rejects fails its run. */
export type HermesBehaviour = (run: HermesRun) => unknown;

export interface HermesOptions {
  dialect?: HermesDialect;
  profiles?: Record<string, ProfileOptions>;
  /** Shared by all profiles. Defaults to 10; 0 turns the cap off. */
  maxConcurrentRuns?: number;
  behaviour?: HermesBehaviour;
  /** Makes it this profile's own gateway, which answers every prefix as that profile. */
  soleProfile?: string;
}

/** One Hermes gateway, multiplexed unless it has a `soleProfile`. Nothing in it expires by itself: a script decides when time has passed. */
export class HermesSimulator extends Simulator {
  /** Called as each run starts. With none, a run stays `running` until something ends it. */
  behaviour: HermesBehaviour | undefined;

  private readonly gateway: Gateway;

  private constructor({ dialect = 'C', maxConcurrentRuns = 10, soleProfile, behaviour }: HermesOptions) {
    super();
    this.behaviour = behaviour;
    this.gateway = new Gateway(dialect, maxConcurrentRuns, soleProfile, (run) => void this.play(run));
  }

  static async start(options: HermesOptions = {}): Promise<HermesSimulator> {
    const hermes = new HermesSimulator(options);
    for (const [name, profile] of Object.entries(options.profiles ?? {})) hermes.addProfile(name, profile);
    await hermes.serve(listenerRoutes(hermes.gateway));
    return hermes;
  }

  /** In creation order, including those that a restart made the gateway forget. */
  get runs(): readonly HermesRun[] {
    return this.gateway.runs;
  }

  /** How often a run started while another of the same profile was still active. */
  get overlaps(): number {
    return this.gateway.overlaps;
  }

  /** While true, creates get 503. A restart resets it. */
  get draining(): boolean {
    return this.gateway.draining;
  }

  set draining(draining: boolean) {
    this.gateway.draining = draining;
  }

  baseUrl(profile = 'default'): string {
    return profile === (this.gateway.soleProfile ?? 'default') ? this.url : `${this.url}/p/${profile}`;
  }

  /** Adding a profile again with another key rotates it, which hides the runs made with the old one. */
  addProfile(name: string, options: ProfileOptions): void {
    const existing = this.gateway.profiles.get(name);
    if (existing) existing.options = options;
    else this.gateway.profiles.set(name, new Profile(name, options));
  }

  runsOf(profile: string): readonly HermesRun[] {
    return this.gateway.profiles.get(profile)?.runs ?? [];
  }

  /** Replaces the gateway process at once, as after a crash unless `graceful`. Pair with `goDown` for an outage. */
  restart({ graceful = false } = {}): void {
    this.gateway.restart(graceful);
  }

  private async play(run: HermesRun): Promise<void> {
    try {
      await this.behaviour?.(run);
    } catch (error) {
      run.fail(error instanceof Error ? error.message : String(error));
    }
  }
}
