/** The little of the Postgres wire protocol that sharing one session needs. */

const message = (type: string, body: Buffer) => {
  const header = Buffer.from(`${type}0000`, 'latin1');
  header.writeInt32BE(body.length + 4, 1);
  return Buffer.concat([header, body]);
};

const READY_AND_IDLE = message('Z', Buffer.from('I'));

/** "Authentication succeeded", then "ready for a query". */
export const GREETING = Buffer.concat([message('R', Buffer.alloc(4)), READY_AND_IDLE]);

export const simpleQuery = (sql: string) => message('Q', Buffer.from(`${sql}\0`));

export interface Frame {
  type: string;
  bytes: Buffer;
}

/** The whole messages at the start of `buffer`. */
export function* frames(buffer: Buffer): Generator<Frame> {
  for (let start = 0; start + 5 <= buffer.length;) {
    const end = start + 1 + buffer.readInt32BE(start + 1);
    if (end > buffer.length) return;
    yield { type: String.fromCharCode(buffer.readUInt8(start)), bytes: buffer.subarray(start, end) };
    start = end;
  }
}

/** A simple query, or the Sync that ends an extended one: the server answers either with "ready". */
export const endsBatch = ({ type }: Frame) => type === 'Q' || type === 'S';
export const isTerminate = ({ type }: Frame) => type === 'X';
export const isParsed = ({ type }: Frame) => type === '1';
export const isNotification = ({ type }: Frame) => type === 'A';
export const isListenDone = ({ type, bytes }: Frame) => type === 'C' && bytes.toString('latin1', 5, 11) === 'LISTEN';

export const PARSED = message('1', Buffer.alloc(0));

/** The name that a batch begins by preparing, if any, and the rest of the batch. */
export function preparation(batch: Buffer): { name: string; rest: Buffer } | undefined {
  const [first] = frames(batch);
  const name = first?.type === 'P' && batch.toString('utf8', 5, batch.indexOf(0, 5));
  return first && name ? { name, rest: batch.subarray(first.bytes.length) } : undefined;
}

/** A reply ends with "ready" and one byte of transaction status. */
export const leavesTransactionOpen = (reply: Buffer) => reply.at(-1) !== READY_AND_IDLE.at(-1);
