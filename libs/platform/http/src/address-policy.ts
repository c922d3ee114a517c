import ipaddr from 'ipaddr.js';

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
