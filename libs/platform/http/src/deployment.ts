import { localUrlOf, type Settings } from '#platform/config';
import { Egress } from './egress.js';

/** Where and how this server runs. The composition root provides it to every module. */
export class Deployment {
  /** The real port is known only once the server listens, since port 0 picks any. */
  port: number;
  readonly egress: Egress;
  /** It only grows, because a run may outlast the config that it began under. */
  readonly operatorSecrets = new Set<string>();

  constructor(
    readonly settings: Settings,
    /** The logger masks whatever is added here. */
    readonly secrets: Set<string>,
  ) {
    this.port = settings.port;
    this.egress = new Egress(settings.allowedPrivateNetworks);
  }

  /** Masks these secrets in the log, and in what the agents of the operator's organization say. */
  maskForOperator(secrets: string[]): void {
    for (const secret of secrets) {
      this.secrets.add(secret);
      this.operatorSecrets.add(secret);
    }
  }

  /** The address at which this machine reaches the server. */
  get localUrl(): string {
    return localUrlOf({ host: this.settings.host, port: this.port });
  }

  get isHttps(): boolean {
    return this.publicUrl.startsWith('https:');
  }

  get publicUrl(): string {
    return this.settings.publicUrl ?? this.localUrl;
  }
}
