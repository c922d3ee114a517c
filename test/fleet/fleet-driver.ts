import { eventually } from '../support/eventually.js';

/** Starts and watches runs through the API. `gateways` has each agent's Hermes, by its profile. `apiOf` is called late. */
export function fleetOf(apiOf, gateways) {
  const like = (read, shape) =>
    eventually(async () => {
      const value = await read();
      expect(value).toMatchObject(shape);
      return value;
    });
  const runLike = (id, shape) => like(async () => (await apiOf().getRun({ path: { id } })).run, shape);
  const runnerLike = (name, shape) =>
    like(async () => (await apiOf().listRunners()).runners.find((candidate) => candidate.name === name), shape);
  const transcriptOf = async (id) =>
    (await apiOf().listRunEvents({ path: { id } })).events.map(({ message }) => message);
  const eventsOf = async (id, type) =>
    (await apiOf().listEvents({ query: { type } })).events.filter(({ runId }) => runId === id);

  async function request(agentProfile, fields = {}) {
    const { queued } = await apiOf().createRun({ body: { agentProfile, prompt: 'Go.', ...fields } });
    return (shape) => like(async () => (await apiOf().getRequest({ path: { id: queued } })).request, shape);
  }

  async function begin(profile) {
    const { runId: id } = await (await request(profile))({ status: 'started' });
    await runLike(id, { status: 'running' });
    const agent = gateways[profile]?.runs.at(-1);
    if (agent) await eventually(() => expect(agent.readers).toBe(1));
    return { id, path: { id }, agent };
  }

  return { like, runLike, runnerLike, transcriptOf, eventsOf, request, begin };
}
