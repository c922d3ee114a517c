import { WRITE_KINDS, type Filters, type SourceDescription } from '#descriptions/port';

export const beads = {
  provider: 'beads',
  name: 'Beads',
  icon: [
    'M2 17a3 3 0 1 0 6 0a3 3 0 1 0-6 0M9 7a3 3 0 1 0 6 0a3 3 0 1 0-6 0M16 17a3 3 0 1 0 6 0a3 3 0 1 0-6 0',
    'M6.7 14.5l3.6-5M13.7 9.5l3.6 5',
  ],
  trust: { who: 'everyone', because: "A store is a folder on a runner's machine." },
  triggers: ['ticket', 'comment'],
  writes: WRITE_KINDS,
  isPolled: true,
  takesWebhooks: false,
  watching: {
    noun: 'store',
    flag: { name: 'beads', value: 'store', help: 'a beads store, by its name in the config of the runner that has it' },
    example: "a store's name",
    parse: (store: string) => ({ ids: [store], filters: { store } }),
    typedAs: ({ store }: Filters) => String(store),
    summaryOf: ({ store }: Filters) => `beads store ${String(store)}`,
    summarised: ['store'],
    form: [
      [
        {
          path: 'filters.store',
          kind: 'text',
          label: 'Store',
          placeholder: 'shop',
          hint: "Its name under beads in the runner's config.",
        },
      ],
      [{ path: 'filters.labels', kind: 'tags', label: 'Only with any of these labels', placeholder: 'Any ready bead' }],
    ],
    pollAdvice:
      'See that the runner with the store is running, that its config names it under "beads", and that "bd ready" works there.',
  },
} as const satisfies SourceDescription;
