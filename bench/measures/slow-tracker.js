// Starts on a tracker that is as slow as a real one, behind other work, and beside projects that hang.
import { waitFor } from '../../scripts/support/wait-for.js';
import { SIZES } from '../sizes.js';
import { median, repeat } from '../statistics.js';

const [WEBHOOK_CALL_MS, POLL_CALL_MS] = [300, 500];
const SAMPLES = { one: 7, burst: 3, poll: 3 };
const [BURST, EDITS, PROJECTS] = [20, 150, 200];

/** Longer than the minute of changes that each poll lists again. */
const AGE_SECONDS = 120;

const untilStarted = (triggers) =>
  waitFor('the agents to start', () => triggers.every(({ startedAt }) => startedAt), 180_000);

/** Milliseconds from the first of the labels to the last start. The tracker is slow only until then, which keeps a sample short. */
async function timeStarts(world, delayMs, act) {
  await world.untilQuiet(100);
  world.github.delayMs = delayMs;
  const triggers = await act();
  await untilStarted(triggers);
  world.github.delayMs = 0;
  await world.untilFinished(triggers);
  return Math.max(...triggers.map(({ startedAt }) => startedAt)) - triggers[0].sentAt;
}

/** The poll is asked for, to spare the wait until the next one. */
async function labelAndPoll(world, api) {
  const trigger = world.trigger({ byWebhook: false });
  await api.resync();
  return [trigger];
}

async function pollAll(api) {
  const askedAt = new Date();
  await api.resync();
  const isPolled = ({ lastPolledAt }) => new Date(lastPolledAt) >= askedAt;
  await waitFor('the polls', async () => (await api.listProjects()).projects.every(isPolled));
}

export const slowLabels = {
  name: 'slow-labels',
  sizes: SIZES,
  triggers: () => BURST + SAMPLES.one + SAMPLES.burst * BURST,
  async take({ world }) {
    const label = (count) => () => Array.from({ length: count }, () => world.trigger());
    await timeStarts(world, 0, label(BURST));
    const one = median(await repeat(SAMPLES.one, () => timeStarts(world, WEBHOOK_CALL_MS, label(1))));
    const last = median(await repeat(SAMPLES.burst, () => timeStarts(world, WEBHOOK_CALL_MS, label(BURST))));
    return [
      {
        label: `At ${WEBHOOK_CALL_MS} ms a call, one label to its agent's start, ms`,
        value: one,
        empty: WEBHOOK_CALL_MS,
        emptyName: 'one call',
        target: { most: 1.5 },
      },
      {
        label: `The same, the last of ${BURST} labels at once, ms`,
        value: last,
        empty: one,
        emptyName: "one label's",
        target: { most: 4 },
      },
    ];
  },
};

export const bulkEdit = {
  name: 'bulk-edit',
  sizes: SIZES,
  triggers: () => 2 * SAMPLES.poll,
  async take({ world, contender: { api } }) {
    const { github, repo, webhook } = world;
    webhook.mode = 'drop';
    world.openIssues(EDITS);
    const unwanted = repo.items.slice(-EDITS);
    let round = 0;
    const sample = async (edited) => {
      // After an old change and a lone new one, a quiet poll lists one page.
      await pollAll(api);
      github.advanceClock(AGE_SECONDS);
      unwanted[0].addLabel(`unwanted-${++round}`);
      github.advanceClock(AGE_SECONDS);
      await pollAll(api);
      return timeStarts(world, POLL_CALL_MS, () => {
        for (const issue of edited) issue.addLabel(`bulk-${round}`);
        return labelAndPoll(world, api);
      });
    };
    const quiet = median(await repeat(SAMPLES.poll, () => sample([])));
    const behind = median(await repeat(SAMPLES.poll, () => sample(unwanted)));
    await pollAll(api);
    webhook.mode = 'deliver';
    return [
      { label: `By polling at ${POLL_CALL_MS} ms a call, a label to its agent's start, ms`, value: quiet },
      {
        label: `The same behind ${EDITS} edits that no route wants, ms`,
        value: behind,
        empty: quiet,
        emptyName: "a quiet poll's",
        target: { most: 2 },
      },
    ];
  },
};

export const hangingProjects = {
  name: 'hanging-projects',
  sizes: SIZES,
  triggers: () => 2 * SAMPLES.poll + 1,
  // They share the healthy project's token, and their ids put their polls ahead of its own.
  otherProjects: Array.from({ length: PROJECTS - 1 }, (_, n) => `${n < PROJECTS / 2 ? 'hanging' : 'other'}-${n}`),
  async take({ world, contender: { api } }) {
    const { github, webhook } = world;
    webhook.mode = 'drop';
    await pollAll(api);

    const sample = () => timeStarts(world, 0, () => labelAndPoll(world, api));
    const quiet = median(await repeat(SAMPLES.poll, sample));
    let end;
    const ended = new Promise((resolve) => (end = resolve));
    const fault = github.faults.add({ path: /\/hanging-/, holdRequest: ended, times: Infinity });
    const [first, ...later] = await repeat(SAMPLES.poll + 1, sample);
    fault.remove();
    end();
    webhook.mode = 'deliver';

    const against = { empty: quiet, emptyName: 'with none hanging', target: { most: 2 } };
    return [
      { label: `A label to its agent's start, when ${PROJECTS} projects are polled at once, ms`, value: quiet },
      { label: `The same as ${PROJECTS / 2} of them begin to hang, ms`, value: first, ...against },
      { label: `The same while they go on hanging, ms`, value: median(later), ...against },
    ];
  },
};
