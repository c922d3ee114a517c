/** What a process may touch. Every path is absolute, and is there. */
export interface Confinement {
  hidden: string[];
  /** Shown again, within what is hidden. */
  readable: string[];
  /** Undefined: whatever its user may write. */
  writable: string[] | undefined;
  /** Read-only again, within what is writable. */
  protected: string[];
  /** Undefined: the whole network. */
  hosts: string[] | undefined;
  mayUseSockets: boolean;
  /** Changes to its environment. They appear on a command line, so they hold no secret. */
  env: Record<string, string | undefined>;
  /** Shell that runs inside the sandbox before it. Whatever writes where an agent has written must run there. */
  prelude: string[];
  /** For advice. Undefined where no grant could or should allow a path. */
  grantFor(path: string): string | undefined;
  /** Whose `isolation` it is, such as `the agent coder`. */
  owner: string;
  /** Told of what was refused, with the grant that would allow it. */
  onRefusal(advice: string): void;
}
