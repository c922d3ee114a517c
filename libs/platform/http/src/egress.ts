import { lookup } from 'node:dns';
import type { LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { invalid, type Path } from '#rules';

/** Decides which addresses an organization may have the server call: public ones, and the operator's ranges. */
export class AddressPolicy {
  private readonly ranges: [ipaddr.IPv4 | ipaddr.IPv6, number][];

  constructor(allowedRanges: readonly string[]) {
    this.ranges = allowedRanges.map((range) => ipaddr.parseCIDR(range));
  }

  allowsAddress(text: string): boolean {
    const address = carriedBy(ipaddr.process(text));
    return (
      address.range() === 'unicast' ||
      this.ranges.some(([base, bits]) => base.kind() === address.kind() && address.match(base, bits))
    );
  }

  /** Judges a host without a DNS lookup. A name passes here, and its addresses are judged as it is resolved. */
  allowsHost(hostname: string): boolean {
    const host = hostname.replace(/^\[|\]$/g, '');
    if (/(^|\.)localhost\.?$/i.test(host)) return this.allowsAddress('127.0.0.1') || this.allowsAddress('::1');
    return !ipaddr.isValid(host) || this.allowsAddress(host);
  }
}

/** On an IPv6-only network, NAT64 reaches every IPv4 address, public or not, under one prefix. */
function carriedBy(address: ipaddr.IPv4 | ipaddr.IPv6) {
  const isNat64 = address.kind() === 'ipv6' && address.match(ipaddr.parse('64:ff9b::'), 96);
  return isNat64 ? ipaddr.fromByteArray(address.toByteArray().slice(12)) : address;
}

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

const refusalOf = (host: string) =>
  `${host} is in a private network. The operator can allow that with PARALLAX_ALLOW_PRIVATE_NETWORKS, or in the config file`;

/** Guards requests to addresses that an organization supplies. Those in the operator's config file are not restricted. */
export class Egress {
  private readonly policy: AddressPolicy | undefined;
  private guarded: Promise<Fetch> | undefined;

  constructor(allowedRanges: readonly string[] | 'all') {
    this.policy = allowedRanges === 'all' ? undefined : new AddressPolicy(allowedRanges);
  }

  /** Refuses an address early, as it is saved. The real guard is in `fetchFor`. */
  assertAllowed(owner: 'api' | 'config', url: string, path: Path): void {
    const { hostname } = new URL(url);
    if (owner === 'api' && this.policy?.allowsHost(hostname) === false)
      throw invalid([{ path, message: refusalOf(hostname) }]);
  }

  fetchFor(owner: 'api' | 'config'): Fetch {
    const { policy } = this;
    if (owner === 'config' || !policy) return fetch;
    return async (url, init) => (await (this.guarded ??= guardedFetch(policy)))(url, init);
  }
}

/** Judges each connection by the address that it really dials, so neither a redirect nor a changing name gets round it. */
async function guardedFetch(policy: AddressPolicy): Promise<Fetch> {
  // Loaded on first use, since an install that is set up by its config file never needs it.
  const undici = await import('undici');
  const lookUpAllowed: LookupFunction = (hostname, options, done) =>
    lookup(hostname, { ...options, all: true }, (error, addresses) => {
      if (error) return done(error, []);
      const allowed = addresses.filter(({ address }) => policy.allowsAddress(address));
      done(allowed.length ? null : new Error(refusalOf(hostname)), allowed);
    });
  const connect = undici.buildConnector({ lookup: lookUpAllowed, autoSelectFamily: true });
  const dispatcher = new undici.Agent({
    // An address written as one is never looked up.
    connect: (target, done) =>
      policy.allowsHost(target.hostname) ? connect(target, done) : done(new Error(refusalOf(target.hostname)), null),
  });
  return (url, init) => undici.fetch(url, { ...(init as object), dispatcher });
}
