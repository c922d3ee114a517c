import type { SourceDescription } from '#descriptions/port';

export const webhook = {
  provider: 'webhook',
  name: 'Signed webhooks',
  icon: ['M2 12h12M10 8l4 4-4 4', 'M13 4h7v16h-7'],
  trust: { who: 'everyone', because: "Each delivery is signed with the project's secret." },
  triggers: ['webhook'],
  writes: [],
  isPolled: false,
  takesWebhooks: true,
  watching: {
    noun: 'sender',
    flag: { name: 'webhook', help: 'no tracker: only an address for signed webhooks' },
    example: 'given without a value',
    parse: () => ({ ids: [], filters: {} }),
    typedAs: () => undefined,
    summaryOf: () => 'signed webhooks',
    summarised: [],
    form: [],
  },
} as const satisfies SourceDescription;
