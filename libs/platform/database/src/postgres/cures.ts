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
