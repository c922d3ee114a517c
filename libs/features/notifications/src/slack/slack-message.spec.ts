import fc from 'fast-check';
import { SlackSimulator } from '#simulators';
import { slackMessage } from './slack-message.js';

it('makes of any text a message that Slack takes, and that notifies nobody', async () => {
  const slack = await SlackSimulator.start();
  const channel = slack.addChannel();
  const piece = fc.constantFrom('<!channel>', '<@U123>', '@here', '&', '```', '|', '>', ' ', '\n', '🙂', 'word');
  const text = fc.tuple(fc.array(piece), fc.constantFrom(1, 1, 900)).map(([parts, n]) => parts.join('').repeat(n));
  const url = text.map((tail) => `https://example.com/${tail}`);
  const notice = fc.record({
    emoji: fc.constant('wave'),
    headline: text,
    subject: fc.record({ text, url: fc.oneof(url, text) }),
    body: text,
    code: text,
    facts: fc.array(fc.tuple(fc.constant('Route'), text), { maxLength: 4 }),
    link: fc.record({ text: fc.constant('Open'), url }),
    avatar: fc.record({ url: fc.oneof(url, text), alt: text }),
  });
  const isTakenQuietly = fc.asyncProperty(notice, async (given) => {
    const answer = await fetch(channel.url, { method: 'POST', body: JSON.stringify(slackMessage(given)) });
    expect(await answer.text()).toBe('ok');
    const { mentions, content } = channel.messages.at(-1);
    expect(mentions).toEqual([]);
    expect(content).not.toMatch(/&(?!amp;|lt;|gt;)/);
  });
  await fc.assert(isTakenQuietly, { seed: 7, numRuns: 60 }).finally(() => slack.close());
});
