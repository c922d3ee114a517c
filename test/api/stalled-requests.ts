import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';

export const MIB = 2 ** 20;
export const FILLER = Buffer.alloc(24 * MIB, ' ');
export const FORGED = { 'x-hub-signature-256': `sha256=${'0'.repeat(64)}` };

/** Sends all of a body but its last byte. `finish` sends that, and gives the answer's status and code. */
export async function stall(url, body, headers) {
  const sending = request(url, {
    method: 'POST',
    headers: { connection: 'keep-alive', 'content-length': body.length, ...headers },
    agent: false,
  });
  const answered = once(sending, 'response');
  await new Promise((resolve) => sending.write(body.subarray(0, -1), resolve));
  return {
    async finish() {
      sending.end(body.subarray(-1));
      const [response] = await answered;
      return [response.statusCode, (await json(response)).code];
    },
  };
}

export const stallMany = (count, ...what) => Promise.all(Array.from({ length: count }, () => stall(...what)));
export const finishAll = async (stalled) =>
  new Set((await Promise.all(stalled.map(({ finish }) => finish()))).map(String));
