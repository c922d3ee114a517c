import { approvalSecondsOf, diagnoseHermes, profileAddress, splitProfileUrl } from '#runner/executors';
import { hermesAdvice, toolsAdvice } from '../../finders/hermes-advice.js';
import { isLoopback, type HermesProfile } from '../../finders/hermes-install.js';
import { failed, passed, warning, type Finding, type Machine } from '../check.js';
import { canonical, type AgentCheck, type AgentOf } from './agent-check.js';

/** Finds the agent's profile by address. A local gateway that is reached another way is found by prefix or key. */
function filesOf({ baseUrl, apiKey }: AgentOf<'hermes'>, { hermesProfiles }: Machine): HermesProfile | undefined {
  const { prefixed } = splitProfileUrl(baseUrl);
  const isAt = (url: string) => URL.canParse(url) && profileAddress(url) === profileAddress(baseUrl);
  const there = hermesProfiles.filter(({ addresses }) => addresses.some(isAt));
  const alike = ({ name, key }: HermesProfile) =>
    prefixed ? name === prefixed && (isLoopback(baseUrl) || key === apiKey) : key === apiKey;
  return there.find(alike) ?? there[0] ?? hermesProfiles.find(alike);
}

/** Checks a working profile's approval timeout and tools. Hermes' API reports neither, so its files are read. */
function judgeFiles(
  agent: AgentOf<'hermes'>,
  dialect: string,
  files: HermesProfile,
  subject: string,
  { commandLine }: Machine,
): Finding[] {
  const findings: Finding[] = [];
  const shown = approvalSecondsOf(agent, dialect);
  const waited = approvalSecondsOf({ hermesApprovalSeconds: files.approvalSeconds }, dialect);
  if (shown !== waited) {
    const detail = `Hermes waits ${waited} s for an approval, and Parallax takes it to be ${shown} s.`;
    const byHand = `Set the agent's hermesApprovalSeconds to ${waited}`;
    findings.push(warning(`${subject}, approvals`, detail, `${byHand}, and run: ${commandLine('reload')}`));
  }
  if (typeof files.tools === 'object') {
    const detail = "It reaches Parallax's tools by URL, so it has none whenever its gateway starts before Parallax.";
    findings.push(warning(`${subject}, tools`, detail, toolsAdvice(files, files.tools.serverUrl)));
  }
  return findings;
}

export const hermes: AgentCheck<AgentOf<'hermes'>> = {
  async check(agent, subject, machine) {
    const files = filesOf(agent, machine);
    const { prefixed = 'default' } = splitProfileUrl(agent.baseUrl);
    const diagnosis = await diagnoseHermes(agent, files?.names ?? (prefixed === 'default' ? undefined : [prefixed]));
    if (diagnosis.kind === 'ready') {
      const { version, dialect } = diagnosis;
      return [
        passed(subject, `Hermes ${version ?? `(dialect ${dialect})`} at ${agent.baseUrl}`),
        ...(files ? judgeFiles(agent, dialect, files, subject, machine) : []),
      ];
    }
    const fix = await hermesAdvice(diagnosis.kind, files, agent.apiKey);
    // Without its files, a profile that was only renamed cannot be told from another.
    if (diagnosis.kind === 'other_profile' && !files)
      return warning(subject, diagnosis.problem, `Nothing, if that is its API_SERVER_MODEL_NAME. Else: ${fix}`);
    return failed(subject, diagnosis.problem, fix, diagnosis.kind);
  },
  workingFolder(agent, machine) {
    const files = filesOf(agent, machine);
    if (!files || files.isSandboxed) return undefined;
    return files.cwd ? canonical(files.cwd) : "Hermes' default folder";
  },
  workingFolderSetting: "terminal.cwd in its profile's config.yaml",
};
