import { Product } from './product.js';
import { aRoute, COMMENT, hasLabels, labelAdded, World } from './world.js';

/** A world whose product has `env`, and a way to take issues from their label to their comment. */
export async function worldWith(env, agentCount = 1) {
  const world = await World.start({ product: Product, env, idleAgents: agentCount });
  world.hermes.behaviour = (run) => run.complete('Done.');
  const stage = await world.stage();
  const profiles = [stage.agent.profile, ...world.idleAgents];
  for (const name of profiles)
    await world.api.saveRoute({ body: aRoute(stage.id, name, { name, match: labelAdded(name), outcome: COMMENT }) });

  const label = (count = 1) =>
    Array.from({ length: count }, (_, index) =>
      stage.repo.openIssue({ title: 'Work', labels: [profiles[index % profiles.length]] }),
    );
  async function expectCommentedOnce(issues) {
    for (const issue of issues) await hasLabels(issue, [issue.labels[0], 'parallax:done']);
    const runsOf = ({ number }) =>
      world.hermes.runs.filter(({ prompt }) => prompt.startsWith(`acme/${stage.id}#${number}\n`));
    expect(issues.map((issue) => [runsOf(issue).length, issue.comments.length])).toEqual(issues.map(() => [1, 1]));
  }
  return Object.assign(world, { label, expectCommentedOnce });
}
