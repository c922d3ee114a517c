import { WRITE_KINDS, type SourceDescription } from '#descriptions/port';

export const board = {
  provider: 'board',
  name: 'the board',
  icon: ['M3 4h18v16H3z', 'M8 8v8M12 8v4M16 8v6'],
  trust: { who: 'everyone', because: "Only the organization's keys can change a card." },
  triggers: ['ticket', 'comment'],
  writes: WRITE_KINDS,
  states: {
    names: ['todo', 'doing', 'review', 'done'],
    reserved: { name: 'done', because: 'Only a person moves a card to done' },
  },
  isPolled: false,
  takesWebhooks: false,
} as const satisfies SourceDescription;
