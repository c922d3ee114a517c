import { randomBytes } from 'node:crypto';
import type { Clock } from '../shared/clock.js';
import type { Grant } from './grants.js';

/** Weakest first. */
export const ROLES = ['none', 'read', 'triage', 'write', 'maintain', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** An admin who always exists, and who acts when a script names nobody. */
export const MAINTAINER = 'maintainer';

export interface Account {
  id: number;
  login: string;
  type: 'User' | 'Bot';
  /** The account's role on every repository that does not override it. */
  role: Role;
}

export function atLeast(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

const TOKEN_PREFIXES = { 'fine-grained': 'github_pat', installation: 'ghs', classic: 'ghp' };

/** Users, bots and their tokens. Logins are unique ignoring case. */
export class Accounts {
  private readonly byLogin = new Map<string, Account>();
  private readonly tokens = new Map<string, { account: Account; grant: Grant; expiresAt: number }>();

  constructor(private readonly clock: Clock) {}

  find(login: string): Account | undefined {
    return this.byLogin.get(login.toLowerCase());
  }

  /** A login that a script has not introduced becomes an outsider, with no access. */
  named(login: string): Account {
    const type = login.endsWith('[bot]') ? 'Bot' : 'User';
    const account = this.find(login) ?? { id: this.byLogin.size + 1, login, type, role: 'none' };
    this.byLogin.set(login.toLowerCase(), account);
    return account;
  }

  issueToken(account: Account, grant: Grant, expiresAt = Infinity): string {
    const token = `${TOKEN_PREFIXES[grant.kind]}_${randomBytes(18).toString('hex')}`;
    this.tokens.set(token, { account, grant, expiresAt });
    return token;
  }

  revoke(token: string): void {
    this.tokens.delete(token);
  }

  holderOf(token: string): Account | undefined {
    const issued = this.tokens.get(token);
    return issued && this.clock.seconds() < issued.expiresAt ? issued.account : undefined;
  }

  grantOf(token: string): Grant | undefined {
    return this.tokens.get(token)?.grant;
  }

  regrant(token: string, grant: Grant): void {
    const issued = this.tokens.get(token);
    if (issued?.grant.kind !== grant.kind) throw new Error(`That is not a ${grant.kind} token.`);
    issued.grant = grant;
  }
}
