import { HermesSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { freePort } from '../support/product.js';
import { HermesHome, terminal } from './real-hermes.js';

export const KEYS = { default: 'default-key-0123456789', product: 'product-key-0123456789' };

const CALL = { usage: { input_tokens: 1000, output_tokens: 100 } };
const never = new Promise(() => undefined);

/*
 * Both subjects have two gateways: `own` is the profile product's, and `shared` is the default profile's, multiplexed.
 * `play(step, ...)` scripts the agent's next run. A step is {run}, {ask}, {say}, {giveUp}, {refuse} or {stall}, and
 * `heard()` gives the model and the prompts of its last call.
 */

export async function simulatedSubject() {
  const profiles = {
    default: { apiKey: KEYS.default },
    product: { apiKey: KEYS.product, model: 'stub-1', modelRoutes: { fast: 'stub-2' } },
  };
  const own = await HermesSimulator.start({ dialect: 'A', soleProfile: 'product', profiles });
  const shared = await HermesSimulator.start({ dialect: 'A', profiles });
  async function act(agent, step) {
    if (step.run || step.ask) agent.spend(CALL);
    if (step.run) agent.useTool('terminal', step.run);
    if (step.ask)
      await agent.requestApproval({
        command: step.ask,
        choices: ['once', 'session', 'always', 'deny'],
        timeoutSeconds: 3,
      });
    if (step.say) agent.say(step.say);
    if (step.say) agent.complete(step.say, CALL);
    if (step.giveUp) agent.giveUp(step.giveUp);
    if (step.refuse) agent.fail(`HTTP 401: ${step.refuse}`);
  }
  return {
    own: own.url,
    shared: shared.url,
    play(...steps) {
      own.behaviour = async (agent) => {
        for (const step of steps) await act(agent, step);
      };
    },
    stalled: async () => undefined,
    heard: () => ({ model: own.runs.at(-1).model, prompts: own.runs.at(-1).heard }),
    close: () => Promise.all([own.close(), shared.close()]),
  };
}

const GIVING_UP = {
  'empty reply': () => ({ text: '' }),
  'unknown tool': () => ({ tool: 'nope', input: {} }),
  'cut answer': () => ({ text: 'The first half of ', isCut: true }),
  'out of turns': (turn) => terminal(`echo ${turn}`),
};

export async function realSubject() {
  const [home, other] = [await HermesHome.start(), await HermesHome.start()];
  const [ownPort, sharedPort] = [await freePort(), await freePort()];
  home.write({
    'profiles/product/config.yaml': home.config({ approvals: { timeout: 3 } }),
    'profiles/product/.env': `API_SERVER_KEY=${KEYS.product}\nAPI_SERVER_PORT=${ownPort}\n`,
  });
  other.write({
    'config.yaml': other.config({ gateway: { multiplex_profiles: true } }),
    '.env': `API_SERVER_KEY=${KEYS.default}\nAPI_SERVER_PORT=${sharedPort}\n`,
    'profiles/product/config.yaml': other.config(),
    'profiles/product/.env': `API_SERVER_KEY=${KEYS.product}\n`,
  });
  const close = () => Promise.all([home.close(), other.close()]);
  await Promise.all([
    home.startGateway('hermes -p product gateway', ownPort),
    other.startGateway('hermes gateway', sharedPort),
  ]).catch(async (error) => {
    await close();
    throw error;
  });
  let isStalled;
  return {
    own: `http://127.0.0.1:${ownPort}`,
    shared: `http://127.0.0.1:${sharedPort}`,
    play(...steps) {
      isStalled = false;
      home.model.script = ({ toolResults: { length: turn } }) => {
        const step = steps[turn] ?? steps.at(-1);
        isStalled = step.stall;
        if (step.stall) return never;
        if (step.giveUp) return GIVING_UP[step.giveUp](turn);
        if (step.refuse) return { status: 401, error: step.refuse };
        return step.say ? { text: step.say } : terminal(step.run ?? step.ask);
      };
    },
    stalled: () => eventually(() => expect(isStalled).toBe(true)),
    heard: () => ({ model: home.model.calls.at(-1).model, prompts: home.model.calls.at(-1).prompts }),
    close,
  };
}
