/** What a process may touch. Every path is absolute, and is there. */
export interface Confinement {
  hidden: string[];
  /** These paths can be read, though they lie within a hidden folder. */
  readable: string[];
  /** Undefined when the process may write whatever its user may. */
  writable: string[] | undefined;
  /** These paths are read-only, though they lie within a writable folder. */
  protected: string[];
  /** Undefined when the process may reach the whole network. */
  hosts: string[] | undefined;
  mayUseSockets: boolean;
  /** Changes to its environment. They appear on a command line, so they hold no secret. */
  env: Record<string, string | undefined>;
  /** Shell that runs inside the sandbox before it. Whatever writes where an agent has written must run there. */
  prelude: string[];
  /** The grant to suggest for a refused path. Undefined where no grant could or should allow it. */
  grantFor(path: string): string | undefined;
  /** Whose `isolation` it is, such as `the agent coder`. */
  owner: string;
  /** Called with a sentence that names what was refused, and the grant that would allow it. */
  onRefusal(advice: string): void;
}
