import { Injectable } from '@nestjs/common';
import { People, type Caller, type Person } from '#platform/access';
import { accountsOn, normalizeName } from '#rules';
import type { GateRules, Requester } from '../runs/workflow-events.js';

const anyOf = (names: string[]) => new Intl.ListFormat('en', { type: 'disjunction' }).format(names);

/** No other project is passed to `accountsOn`, so a login without a host counts on every server of its provider. */
function isRequester({ id, accounts }: Person, requester: Requester): boolean {
  if ('personId' in requester) return requester.personId === id;
  const asked = normalizeName(requester.account);
  return accountsOn(accounts, requester.tracker, []).some((account) => normalizeName(account.id) === asked);
}

/** Applies a gate's rules on who may answer it. They hold for a rejection as for an approval. */
@Injectable()
export class Approvers {
  constructor(private readonly people: People) {}

  /** Why the caller may not answer, or null if they may. */
  async obstacleFor({ orgId, personId }: Caller, { approvers, excluded }: GateRules): Promise<string | null> {
    if (!approvers && !excluded) return null;
    const everyone = await this.people.list(orgId);
    const person = everyone.find(({ id }) => id === personId);
    if (approvers && !(person && approvers.includes(person.email))) {
      const names = approvers.map((email) => everyone.find((other) => other.email === email)?.name ?? email);
      return `Only ${anyOf(names)} may answer this gate.`;
    }
    if (!person)
      return 'This gate excludes whoever asked for the work, so a person must answer it, and not a shared key.';
    if (excluded?.some((requester) => isRequester(person, requester)))
      return 'You asked for this work, so someone else must answer this gate.';

    // An account that nobody has claimed could be this person's, unless they have another on that tracker.
    for (const requester of excluded ?? []) {
      if ('personId' in requester || accountsOn(person.accounts, requester.tracker, []).length) continue;
      if (everyone.some((other) => isRequester(other, requester))) continue;
      return `${requester.account} asked for this work on ${requester.tracker.provider}, and Parallax cannot tell that this is not you. Ask an admin to add your account there under People.`;
    }
    return null;
  }
}
