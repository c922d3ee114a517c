/* global document, history, dispatchEvent, PopStateEvent, requestAnimationFrame */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { findChromium } from '../../scripts/support/chromium.js';
import { onCleanup } from '../../scripts/support/cleanup.js';
import { waitFor } from '../../scripts/support/wait-for.js';
import { repeat } from '../statistics.js';
import { ON_TWO_STORES, worstOf } from '../stores/two-stores.js';

/** A screen is complete once it has asked for nothing more for this long. */
const QUIET_MS = 100;

/** The sample that a screen shows, where its path does not name it. */
const SAMPLE_OF = { '/kanban': 'cards', '/workflows/runs': 'workflow-runs' };

const namesIn = (file, field) =>
  [...readFileSync(new URL(`../../apps/dashboard/src/${file}`, import.meta.url), 'utf8').matchAll(field)].map(
    ([, name]) => name,
  );

/** From the dashboard's own lists, so that a new screen is timed too. */
function listScreens() {
  const tabs = namesIn('settings/settings-screen.tsx', /\bname: '([^']+)'/g);
  return namesIn('app/screens.ts', /\bpath: '([^']+)'/g).flatMap((path) =>
    path.endsWith(':tab') ? tabs.map((tab) => path.replace(':tab', tab)) : path,
  );
}

function addressOf({ samples }, path) {
  const [, list] = /^(.+)\/:\w+$/.exec(path) ?? [];
  const id = list && samples[SAMPLE_OF[list] ?? list.slice(1)];
  return list ? id && `${list}/${id}` : path;
}

async function openDashboard(browser, { url, key }) {
  const storageState = {
    cookies: [],
    origins: [{ origin: url, localStorage: [{ name: 'parallax.key', value: key }] }],
  };
  const context = await browser.newContext({
    viewport: { width: 1360, height: 900 },
    reducedMotion: 'reduce',
    storageState,
  });
  const page = await context.newPage();
  const traffic = { open: new Set(), made: 0 };
  page.on('request', (request) => {
    if (request.url().includes('/stream')) return;
    traffic.open.add(request);
    traffic.made++;
  });
  for (const end of ['requestfinished', 'requestfailed']) page.on(end, (request) => traffic.open.delete(request));

  /** Resolves to the time at which the screen had its answers and was drawn. */
  const untilComplete = () =>
    waitFor('the screen', async () => {
      if (traffic.open.size) return false;
      const { made } = traffic;
      const isDrawn = await page.evaluate(async () => {
        await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
        return !!document.querySelector('h1') && !document.querySelector('[aria-busy=true]');
      });
      const at = performance.now();
      await sleep(isDrawn ? QUIET_MS : 0);
      return isDrawn && traffic.made === made && at;
    });
  await page.goto(`${url}/no-such-screen`);
  await untilComplete();
  return { page, untilComplete };
}

/** Goes from screen to screen in a new browser context, which has nothing cached. */
async function timeScreens(browser, store, paths) {
  const { page, untilComplete } = await openDashboard(browser, store);
  const times = [];
  for (const path of paths) {
    const startedAt = performance.now();
    await page.evaluate(
      (to) => {
        history.pushState(null, '', to);
        dispatchEvent(new PopStateEvent('popstate'));
      },
      addressOf(store, path),
    );
    times.push((await untilComplete()) - startedAt);
    if (await page.getByRole('button', { name: 'Try again' }).count()) throw new Error(`${path} shows a failure.`);
  }
  await page.context().close();
  return times;
}

export const storeScreens = {
  name: 'store-screens',
  ...ON_TWO_STORES,
  async take({ small, large, options: { tries } }) {
    const executablePath = findChromium();
    if (!executablePath) {
      console.error('  Skipped, since there is no Chromium on the PATH.');
      return [];
    }
    const browser = await chromium.launch({ executablePath, args: ['--disable-gpu'] });
    onCleanup(() => browser.close());
    const screens = listScreens();
    const paths = screens.filter((path) => addressOf(small, path));
    const skipped = screens.filter((path) => !paths.includes(path));
    if (skipped.length) console.error(`  Skipped, for want of a sample: ${skipped.join(', ')}`);
    const rounds = await repeat(tries, async () => ({
      small: await timeScreens(browser, small, paths),
      large: await timeScreens(browser, large, paths),
    }));
    await browser.close();
    const fastest = (size, index) => Math.min(...rounds.map((round) => round[size][index]));
    return worstOf(
      'Dashboard',
      paths.map((name, index) => ({ name, small: fastest('small', index), large: fastest('large', index) })),
    );
  },
};
