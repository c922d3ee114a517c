import { GithubSimulator, LinearSimulator, type Simulator } from '#simulators';
import { FORGE_REQUESTS, LIMIT_SECONDS, requestFaults } from '../faults.js';
import type { DrillTracker } from './tracker.js';

/** A simulator's items are live, and it holds nothing that is not the drill's. */
function partsOf(simulator: Simulator) {
  simulator.logRequests = false;
  return { refusedCalls: [], refresh: () => Promise.resolve(), close: () => simulator.close().then(() => []) };
}

export async function simulatedGithub(): Promise<DrillTracker> {
  const github = await GithubSimulator.start();
  const repo = github.addRepo('drill', 'shop');
  const filters = { owner: repo.owner, repo: repo.name };
  let renames = 0;
  /** A new, empty repository takes each old name, and must not be mistaken for ours. */
  const rename = () => {
    const { owner, name } = repo;
    repo.rename(owner, `shop-${++renames}`);
    github.addRepo(owner, name);
  };
  return {
    ...partsOf(github),
    project: { id: 'github', provider: 'github', apiUrl: github.url, token: github.maintainer.token, filters },
    faults: [
      ...requestFaults('GitHub', github, FORGE_REQUESTS),
      { name: 'GitHub limits the rate', inject: () => github.exhaustQuota({ resetInSeconds: LIMIT_SECONDS }) },
      { name: 'the repository is renamed', inject: rename },
    ],
    addWebhook: (secret) => Promise.resolve(repo.addWebhook({ url: '', secret })),
    openIssue: (issue) => Promise.resolve(repo.openIssue(issue)),
  };
}

export async function simulatedLinear(): Promise<DrillTracker> {
  const linear = await LinearSimulator.start();
  const team = linear.addTeam('ENG');
  const filters = { team: team.key };
  let renames = 0;
  return {
    ...partsOf(linear),
    project: { id: 'linear', provider: 'linear', apiUrl: linear.url, token: linear.maintainer.token, filters },
    faults: [
      ...requestFaults('Linear', linear, [{}, { requestMatches: /commentCreate/ }, { requestMatches: /mutation/ }]),
      { name: 'Linear limits the rate', inject: () => linear.exhaustQuota({ resetInSeconds: LIMIT_SECONDS }) },
      { name: "the Linear team's key is changed", inject: () => team.changeKey(`ENG${++renames}`) },
    ],
    addWebhook: (secret) => Promise.resolve(linear.addWebhook({ url: '', secret })),
    openIssue: (issue) => Promise.resolve(team.openIssue(issue)),
  };
}
