import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { localUrlOf, parseEnvText, readTextFile } from '#platform/config';
import { messageOf } from '#rules';

export const USUAL_PORT = 8642;

const API_SERVER_SECTIONS = ['gateway.api_server', 'gateway.platforms.api_server', 'platforms.api_server'];

export const valueAt = (value: unknown, path: string) =>
  path.split('.').reduce((parent, key) => (Object(parent) as Record<string, unknown>)[key], value);

/** Reads the settings in one Hermes profile's folder. */
export class ProfileFolder {
  readonly problems: string[] = [];
  private readonly variables: Record<string, string>;
  private readonly config: unknown;
  private gatewayState: unknown;

  constructor(readonly path: string) {
    this.variables = this.read('.env', (text) => parseEnvText(text).variables) ?? {};
    this.config = this.readYaml('config.yaml');
  }

  /** Every value stays text, so a key of digits alone is not rounded. Of two equal keys the later counts, as in Hermes. */
  readYaml(name: string): unknown {
    const options = {
      schema: 'failsafe',
      uniqueKeys: false,
      merge: true,
      prettyErrors: false,
      logLevel: 'error',
    } as const;
    return this.read(name, (text): unknown => parse(text.replace(/\r\n?/g, '\n'), options));
  }

  variable(name: string): string | undefined {
    return this.filledIn(this.variables[name]);
  }

  setting(path: string): string | undefined {
    const value = valueAt(this.config, path);
    return typeof value === 'string' && !/^(null|~)$/.test(value) ? this.filledIn(value) : undefined;
  }

  list(path: string): unknown[] | undefined {
    const value = valueAt(this.config, path);
    return Array.isArray(value) ? value : undefined;
  }

  /** The entries of a mapping, such as `mcp_servers`. */
  entries(path: string): unknown[] {
    const value = valueAt(this.config, path);
    return typeof value === 'object' && value !== null ? Object.values(value) : [];
  }

  /** Reads a value from the state file that the profile's gateway last wrote. */
  state(path: string): unknown {
    return valueAt((this.gatewayState ??= this.readYaml('gateway_state.json') ?? {}), path);
  }

  /** Reads a setting of the API server. `.env` wins over `config.yaml`. */
  apiServer(field: 'enabled' | 'key' | 'host' | 'port' | 'model_name'): string | undefined {
    const inConfig = API_SERVER_SECTIONS.flatMap((section) => [`${section}.${field}`, `${section}.extra.${field}`]);
    return (
      this.variable(`API_SERVER_${field.toUpperCase()}`) ?? inConfig.map((path) => this.setting(path)).find(Boolean)
    );
  }

  /** The listener that it would open, as reached from this machine. */
  get listener(): string {
    const host = this.apiServer('host') ?? '127.0.0.1';
    return localUrlOf({ host, port: Number(this.apiServer('port') ?? USUAL_PORT) });
  }

  private filledIn(text = ''): string | undefined {
    return text.replace(/\$\{(\w+)\}/g, (written, name: string) => this.variables[name] ?? written).trim() || undefined;
  }

  private read<T>(name: string, parseText: (text: string) => T): T | undefined {
    const file = join(this.path, name);
    try {
      return existsSync(file) ? parseText(readTextFile(file, 'the file')) : undefined;
    } catch (error) {
      const message = messageOf(error);
      this.problems.push(message.includes(file) ? message : `${file}: ${message}`);
      return undefined;
    }
  }
}
