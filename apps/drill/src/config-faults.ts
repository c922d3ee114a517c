import type { Mishap } from './faults.js';
import type { Installation } from './installation.js';
import type { World } from './world.js';

/** Waits while the drill goes on carrying webhooks and starting what is down. */
type Until = (isSo: () => boolean | Promise<boolean>) => Promise<void>;

const SWITCHED = 'switched';

/** A server comes up on an empty config file, as `up` does when its file is missing, and is then started properly. */
export function startWithoutConfig(installation: Installation, world: World, until: Until): Mishap {
  const [server] = installation.urls.keys();
  return {
    name: 'a server starts without its config',
    async strike() {
      await server!.restartWith({});
      await until(() => installation.isHealthy());
      world.openTask(world.agents[0]!);
      await server!.restartWith(world.serverConfig);
    },
  };
}

/**
 * A route is switched off and on while its request waits. It is a route of its own, since the config file's are
 * read-only, and since a trigger that comes while a route is off rightly starts nothing.
 */
export function switchRouteOffAndOn(installation: Installation, world: World, until: Until): Mishap {
  const agent = world.agents[0]!;
  const route = { ...world.routeFor('github', agent, SWITCHED), id: SWITCHED, name: 'Switched off and on' };
  // An earlier fault may still be cutting a call short, and each of these is safe to repeat.
  const insist = (call: () => Promise<unknown>) =>
    until(() =>
      call().then(
        (answer) => answer !== false,
        () => false,
      ),
    );
  return {
    name: 'a route is switched off and on',
    async strike() {
      const { api } = installation;
      const setEnabled = (enabled: boolean) => insist(() => api.saveRoute({ body: { ...route, enabled } }));
      await setEnabled(true);
      await insist(() => api.pause({ body: { routeId: SWITCHED } }));
      const task = world.openTask(agent, SWITCHED);
      await insist(async () => {
        const { requests } = await api.listQueue({ query: { agentProfile: agent, limit: 200 } });
        return requests.some(({ title }) => title === task);
      });
      await setEnabled(false);
      await setEnabled(true);
      await insist(() => api.resume({ body: { routeId: SWITCHED } }));
    },
  };
}
