import type { Parallax } from '#sdk';

const ROOM = '#general';
const QUESTION = 'which of the new issues should we fix first?';
const ANSWER =
  'The **discount code**, acme/shop#1: customers are charged too much. The search misses only products with accents, so it can wait.';

/** The answer never repeats the prompt, since the mentions in it would start other agents. */
export function answerInRoom(prompt: string): string | undefined {
  if (prompt.includes(QUESTION)) return ANSWER;
  return prompt.includes(' wrote to you in the channel ')
    ? 'Your message reached me, but I am simulated and cannot answer it.'
    : undefined;
}

/** Lets each agent answer when it is mentioned, and mentions one. */
export async function openRoom(api: Parallax, profiles: string[]): Promise<void> {
  for (const profile of profiles) {
    const values = { PROJECT_ID: 'board', AGENT_PROFILE: profile };
    const { route } = await api.fillRouteTemplate({ path: { id: 'channel-mention' }, body: { values } });
    await api.saveRoute({ body: route });
  }
  for (const body of [`Mention ${profiles.join(' or ')} with an @, and it answers.`, `@${profiles[0]} ${QUESTION}`]) {
    await api.sendMessage({ path: { name: ROOM }, body: { body } });
  }
}
