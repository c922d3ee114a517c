import { createReadStream } from 'node:fs';
import { LARGEST_FILE, SetupError } from '#platform/config';
import { messageOf } from '#rules';
import { typedPath } from '../invocation.js';

/** A file that was named on the command line. `-` is stdin. */
export async function readTypedFile(file: string): Promise<{ name: string; text: string }> {
  const name = file === '-' ? 'stdin' : file;
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of (file === '-'
      ? process.stdin
      : createReadStream(typedPath(file))) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > LARGEST_FILE) throw new Error('it is larger than the limit of 5 MiB');
      chunks.push(chunk);
    }
    return { name, text: new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)) };
  } catch (error) {
    throw new SetupError(`Cannot read ${name}: ${messageOf(error)}`);
  }
}
