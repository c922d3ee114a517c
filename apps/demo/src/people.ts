import type { Parallax, PersonCreateDto } from '#sdk';

const TEAM: PersonCreateDto[] = [
  { name: 'Mara Okafor', email: 'mara@acme.example', role: 'admin', accounts: [{ provider: 'github', id: 'mara' }] },
  { name: 'Jonas Berg', email: 'jonas@acme.example', role: 'member', accounts: [{ provider: 'github', id: 'jonas' }] },
  { name: 'Priya Nair', email: 'priya@acme.example', role: 'viewer' },
];

/** One person in each role, so that the visitor can look at the dashboard as any of them. */
export async function inviteTeam(api: Parallax): Promise<void> {
  for (const body of TEAM) await api.invitePerson({ body });
}
