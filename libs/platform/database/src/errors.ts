import pg from 'pg';
import { QueryFailedError } from 'typeorm';
import { messageOf } from '#rules';

const ADVICE: [RegExp, string][] = [
  [
    /SELF_SIGNED_CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE|UNABLE_TO_GET_ISSUER_CERT/,
    "Parallax checks the server's certificate, also with sslmode=require. Add sslrootcert=/path/to/ca.pem to the URL, with the certificate that your provider publishes. Or set sslmode=no-verify, which encrypts but does not check who answers.",
  ],
  [
    /ERR_TLS_CERT_ALTNAME_INVALID/,
    'Use the host name that is in the certificate. Or set sslmode=verify-ca&uselibpqcompat=true beside sslrootcert, which checks the certificate but not its name.',
  ],
  [
    /unsupported startup parameter/,
    'The pooler refuses that parameter. Take it out of the URL, and make the setting with ALTER ROLE … SET instead.',
  ],
  [
    /^53300|max clients reached|no more connections allowed/i,
    'Lower PARALLAX_DATABASE_CONNECTIONS, or let the database take more connections.',
  ],
];

/** What the operator can do about a failure to reach Postgres, where that is known. */
export function adviceFor(error: unknown): string | undefined {
  const text = `${(Object(error) as { code?: string }).code} ${messageOf(error)}`;
  return ADVICE.find(([pattern]) => pattern.test(text))?.[1];
}

/** These classes of SQLSTATE come from a statement's values or from concurrency, and not from a broken database. */
const ABOUT_THE_DATA = /^(21|22|23|40|54|P0)/;

const unwrapped = (error: unknown): unknown => (error instanceof QueryFailedError ? error.driverError : error);

export function sqlStateOf(error: unknown): string | undefined {
  const cause = unwrapped(error);
  return cause instanceof pg.DatabaseError ? cause.code : undefined;
}

/** Whether the database would refuse the statement whatever its values, as when a table or a permission is missing. */
export function isStorageFault(error: unknown): boolean {
  const state = sqlStateOf(error);
  return state !== undefined && !ABOUT_THE_DATA.test(state);
}

/** Describes a failure of the database or Redis, with advice. It names no address, since `/health` needs no key. */
export function describeFault(error: unknown): string {
  const cause = unwrapped(error);
  const { code } = Object(cause) as { code?: string };
  const text = (cause instanceof pg.DatabaseError ? undefined : code) ?? messageOf(cause);
  return [text.replace(/\.?$/, '.'), adviceFor(cause)].filter(Boolean).join(' ');
}
