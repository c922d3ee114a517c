import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { chromium } from 'playwright-core';
import { findChromium } from '../../scripts/support/chromium.js';
import { eventually } from './eventually.js';
import { World } from './world.js';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const PATIENCE_MS = Number(process.env.TEST_PATIENCE_MS ?? 60_000);

/** Chromium's own line about an answer such as 404, which the page may well have expected. */
const REFUSED_REQUEST = /^Failed to load resource: the server responded with a status of (4|502)/;

/** Chromium's line about a stream that the server broke off. */
const CUT_STREAM = /^Failed to load resource: net::ERR_(INCOMPLETE_CHUNKED_ENCODING|CONNECTION_RESET|EMPTY_RESPONSE)/;

/** Animations time the dashboard's click guard, which every click on a new button would otherwise wait out in full. */
const ANIMATION_RATE = 20;

/** Runs in the page. A notice closes by itself, so a test that came late would not find it on screen. */
function recordNotices() {
  const seen = new WeakSet();
  window.notices = [];
  new MutationObserver(() => {
    for (const notice of document.querySelectorAll('.mantine-Notification-root')) {
      if (!seen.has(notice)) window.notices.push(notice.textContent);
      seen.add(notice);
    }
  }).observe(document, { subtree: true, childList: true });
}

export const describeInBrowser = findChromium() ? describe : describe.skip;

/** The dashboard of one product, in one Chromium. `page` is signed in with the admin key. */
export class Dashboard {
  /** Console errors, uncaught exceptions and violations of the content security policy, from every page. */
  complaints = [];
  /** A test sets this before it ends a signed-in page's access, since the server then breaks off that page's streams. */
  expectsCutStreams = false;
  #devTools = new WeakMap();

  async start(worldOptions) {
    const launching = chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
    [this.world, this.browser] = await Promise.all([World.start(worldOptions), launching]);
    this.page = await this.newPage({ key: this.world.product.adminKey });
  }

  /** A browser of its own, as another person has. Without `key`, it is signed out. */
  async newPage({ key = undefined } = {}) {
    const { url } = this.world.product;
    const context = await this.browser.newContext({
      baseURL: url,
      viewport: { width: 1360, height: 900 },
      // The layout is the same, and Chromium has a sixteenth of the pixels to draw.
      deviceScaleFactor: 0.25,
      reducedMotion: 'reduce',
      storageState: {
        cookies: [],
        origins: key ? [{ origin: url, localStorage: [{ name: 'parallax.key', value: key }] }] : [],
      },
    });
    context.setDefaultTimeout(PATIENCE_MS);
    context.on('weberror', (failure) => this.complaints.push(failure.error().stack));
    context.on('console', (line) => {
      if (this.expectsCutStreams && CUT_STREAM.test(line.text())) return;
      if (line.type() === 'error' && !REFUSED_REQUEST.test(line.text())) this.complaints.push(line.text());
    });
    await context.addInitScript(recordNotices);
    const page = await context.newPage();
    const devTools = await context.newCDPSession(page);
    await devTools.send('Animation.enable');
    this.#devTools.set(page, devTools);
    await this.setAnimationRate(ANIMATION_RATE, page);
    return page;
  }

  /** Waits until a notice with this text has been shown, and then forgets all that were. */
  async noticed(text) {
    await eventually(async () => expect((await this.page.evaluate(() => window.notices)).join('\n')).toMatch(text));
    await this.page.evaluate(() => (window.notices = []));
  }

  setAnimationRate(playbackRate, page = this.page) {
    return this.#devTools.get(page).send('Animation.setPlaybackRate', { playbackRate });
  }

  /** While `work` runs, a control that appears or moves stays unavailable, however long the test takes. */
  async withGuardHeld(work) {
    await this.setAnimationRate(0);
    try {
      await work();
    } finally {
      await this.setAnimationRate(ANIMATION_RATE);
    }
  }

  /** Moves within the loaded app, which costs far less than loading it again. */
  async visit(path, page = this.page) {
    if (page.url() === 'about:blank') return void (await page.goto(path));
    await page.evaluate((to) => {
      history.pushState(null, '', to);
      dispatchEvent(new PopStateEvent('popstate'));
    }, path);
  }

  /** Ends the page's connections, and has a gateway's error answer all calls of the API, until the result is called. */
  async cutOff() {
    await this.page.route('/v1/**', (route) => route.fulfill({ status: 502 }));
    await this.page.evaluate(() => window.stop());
    return () => this.page.unroute('/v1/**');
  }

  /** What axe finds serious or critical in the page as it stands, in light and in dark. */
  async accessibilityProblems(page = this.page) {
    await page.waitForFunction(() => !document.querySelector('[aria-busy=true]'));
    if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(AXE);
    const problems = [];
    // Only the colours differ between the two.
    for (const [colorScheme, options] of [
      ['dark', { runOnly: ['color-contrast', 'link-in-text-block'] }],
      ['light', {}],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
      const violations = await page.evaluate(async (options) => {
        const ending = document.getAnimations().filter(({ effect }) => effect.getTiming().iterations !== Infinity);
        await Promise.allSettled(ending.map(({ finished }) => finished));
        return (await window.axe.run({ ...options, resultTypes: ['violations'] })).violations;
      }, options);
      for (const { id, impact, nodes } of violations) {
        if (!['serious', 'critical'].includes(impact)) continue;
        problems.push(...nodes.map(({ html, failureSummary }) => `${colorScheme}, ${id}: ${html}\n${failureSummary}`));
      }
    }
    return problems;
  }

  async close() {
    await Promise.all([this.browser?.close(), this.world?.close()]);
  }
}

/** Starts a dashboard for the file's tests. Any complaint of the browser fails the test that drew it. */
export function useDashboard(worldOptions = undefined) {
  const dashboard = new Dashboard();
  beforeAll(() => dashboard.start(worldOptions));
  afterEach(() => {
    dashboard.world.github.faults.clear();
    dashboard.world.hermes.faults.clear();
    dashboard.world.hermes.behaviour = undefined;
    dashboard.expectsCutStreams = false;
    expect(dashboard.complaints.splice(0)).toEqual([]);
  });
  afterAll(() => dashboard.close());
  return dashboard;
}
