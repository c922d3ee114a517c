interface Sandboxed {
  profile: string;
  sandbox?: string | undefined;
  network?: boolean | undefined;
}

const NETWORK_COMMAND = /\b(?:gh (?:api|issue|label|pr|repo|run|search)|git (?:clone|fetch|pull|push))\b|`gh`/;

/** Why a Codex agent cannot do what the prompt asks, and the cure. Without the network it would finish with the work undone. */
export function networkProblem({ profile, sandbox, network }: Sandboxed, prompt: string, isConfined: boolean) {
  const command = NETWORK_COMMAND.exec(prompt)?.[0].replaceAll('`', '');
  if (!command || network || sandbox === 'danger-full-access') return undefined;
  const isByDefault = network === undefined && sandbox !== 'read-only';
  // Parallax's sandbox leaves the network open by default, and Codex's own does not.
  if (isConfined && isByDefault) return undefined;
  const unless = isByDefault ? ", unless Codex's own config allows it" : '';
  return {
    problem: `The prompt asks for "${command}", but the sandbox of ${profile} has no network${unless}.`,
    fix: `Set network: true on the agent${sandbox === 'read-only' ? ', with sandbox: workspace-write' : ''}.`,
  };
}
