/** Each role can do all that the one before it can. */
export const ROLES = ['viewer', 'member', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const ROLE_MEANINGS: Record<Role, string> = {
  viewer: 'reads everything',
  member: 'also acts on work',
  admin: 'also configures',
};

export const hasRole = (role: Role, needed: Role) => ROLES.indexOf(role) >= ROLES.indexOf(needed);

export const aRole = (role: Role) => `${role === 'admin' ? 'an' : 'a'} ${role}`;

export const roleTooLow = (role: Role, needed: Role) => `This needs ${aRole(needed)}, and you are ${aRole(role)}.`;

/** Removes the ids that the event log adds after the names of people and keys. */
export const nameOfActor = (text: string) => text.replace(/ \((key|per)_\w+\)/g, '');

/** The person in an event's actor. A key's name cannot fake one, since the key's own id comes last. */
export const personIdIn = (actor: string) => / \((per_\w+)\)$/.exec(actor)?.[1];

interface MadeKey {
  id: string;
  madeByKeyId: string | null;
  madeByPersonId: string | null;
}

/** The keys that these people or keys made, and those that were made with them in turn. */
export function keysMadeBy<Key extends MadeKey>(keys: readonly Key[], makerIds: readonly string[]): Key[] {
  const makers = new Set<string | null>(makerIds);
  const made: Key[] = [];
  // Iterating over a set also visits what is added meanwhile.
  for (const maker of makers) {
    for (const key of keys) {
      if (makers.has(key.id) || ![key.madeByKeyId, key.madeByPersonId].includes(maker)) continue;
      makers.add(key.id);
      made.push(key);
    }
  }
  return made;
}

export const hasKeyEnded = ({ revokedAt, expiresAt }: { revokedAt: string | null; expiresAt: string | null }) =>
  !!revokedAt || (!!expiresAt && Date.parse(expiresAt) <= Date.now());

/** The server sends a browser only the name of a failure, so that nobody can put words on the sign-in page by a link. */
export const OIDC_FAILURES = {
  not_invited: 'That account has no access here. Ask an admin to invite its address.',
  unverified: 'The provider has not verified the email address of that account.',
  other_account: 'That address signed in with another account before. An admin can remove it and invite it again.',
  interrupted: 'The sign-in was declined, took too long or began in another browser. Try again.',
  provider: "The provider could not be reached, or its answer was refused. The server's log has the cause.",
};
export type OidcFailure = keyof typeof OIDC_FAILURES;

/** An account as people type it: `github:mara`, or with its server, `github:git.example.com/mara`. */
export const accountText = ({ provider, host, id }: { provider: string; host?: string | null; id: string }) =>
  `${provider}:${host ? `${host}/` : ''}${id}`;

export function readAccount(text: string): { provider: string; host: string | null; id: string } | undefined {
  const [, provider, host = null, id] = /^([a-z]+):(?:(\S+)\/)?@?([^\s/]+)$/i.exec(text.trim()) ?? [];
  return provider && id ? { provider: provider.toLowerCase(), host, id } : undefined;
}
