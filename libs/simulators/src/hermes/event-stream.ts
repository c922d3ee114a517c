import type { Response } from 'express';
import { toAsciiJson, unixSeconds } from './wire.js';

const BACKLOG = 1000;
const HEADERS = { 'Content-Type': 'text/event-stream', 'Cache-Control': 'no-cache', 'X-Accel-Buffering': 'no' };

/** One run's event buffer and the readers attached to it. */
export abstract class EventStream {
  /** Once lost, attaching answers 404, whatever the run is doing. */
  lost = false;
  protected ended = false;
  protected frames: string[] = [];
  protected readonly readers = new Set<Response>();

  constructor(protected readonly runId: string) {}

  get readerCount(): number {
    return this.readers.size;
  }

  attach(reader: Response, cursor?: number): void {
    for (const [name, value] of Object.entries(HEADERS)) reader.setHeader(name, value);
    this.readers.add(reader);
    reader.on('close', () => this.detach(reader));
    this.catchUp(reader, cursor);
    if (this.ended) this.end();
    if (reader.destroyed) this.detach(reader);
  }

  emit(event: string, fields: object = {}): void {
    if (!this.lost && !this.ended) this.publish(this.stamp(event, fields));
  }

  end(): void {
    this.ended = true;
    for (const reader of this.readers) {
      reader.end(': stream closed\n\n');
      this.detach(reader);
    }
  }

  /** Cuts every reader off with no closing frame. What was already written still arrives. */
  disconnect(): void {
    for (const reader of this.readers) {
      reader.socket?.destroySoon();
      this.detach(reader);
    }
  }

  lose(): void {
    this.lost = true;
    this.frames = [];
    this.disconnect();
  }

  protected stamp(event: string, fields: object): object {
    return { event, run_id: this.runId, timestamp: unixSeconds(), ...fields };
  }

  protected detach(reader: Response): void {
    this.readers.delete(reader);
  }

  protected abstract publish(event: object): void;
  protected abstract catchUp(reader: Response, cursor?: number): void;
}

/** The stream of dialects B and C. Events are numbered, and any number of readers can replay them from a cursor. */
export class ReplayingStream extends EventStream {
  private nextSeq = 0;

  protected publish(event: object): void {
    const seq = this.nextSeq++;
    const frame = `id: ${seq}\ndata: ${toAsciiJson({ ...event, seq })}\n\n`;
    if (this.frames.push(frame) > BACKLOG) this.frames.shift();
    for (const reader of this.readers) reader.write(frame);
  }

  protected catchUp(reader: Response, cursor?: number): void {
    const oldest = this.nextSeq - this.frames.length;
    const first = cursor === undefined ? 0 : cursor + 1;
    reader.write(': open\n\n');
    if (first < oldest) {
      const notice = this.stamp('replay.truncated', { oldest_retained_seq: oldest, requested_seq: cursor });
      reader.write(`data: ${toAsciiJson(notice)}\n\n`);
    }
    for (const frame of this.frames.slice(Math.max(0, first - oldest))) reader.write(frame);
  }
}

/**
 * The stream of dialects A and B-early. Each event is read once, headers wait for the first frame, and a disconnect
 * destroys the buffer.
 */
export class ConsumedStream extends EventStream {
  protected publish(event: object): void {
    const frame = `data: ${toAsciiJson(event)}\n\n`;
    const [reader] = this.readers;
    if (!reader) return void this.frames.push(frame);
    reader.write(frame);
    // Moving this reader to the end makes two readers get alternate events.
    this.readers.delete(reader);
    this.readers.add(reader);
  }

  protected catchUp(reader: Response): void {
    for (const frame of this.frames.splice(0)) reader.write(frame);
  }

  protected override detach(reader: Response): void {
    super.detach(reader);
    this.lost = true;
  }
}
