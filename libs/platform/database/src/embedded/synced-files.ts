// As shipped, PGlite never reaches fsync. This leans on its Emscripten internals, so its version is pinned.
import { fdatasyncSync, fsyncSync } from 'node:fs';
import { relative } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { logEndOf, type LogEnd, type ProgressWriter } from './progress-file.js';

interface Node {
  name: string;
  mode: number;
}
interface Stream {
  node: Node;
  nfd: number;
}
interface Attributes {
  size?: number;
}

interface Internals {
  FS: { isDir(mode: number): boolean };
  NODEFS: {
    realPath(node: Node): string;
    convertNodeCode: (error: NodeJS.ErrnoException) => number;
    node_ops: { unlink: (parent: Node, name: string) => void; setattr: (node: Node, attributes: Attributes) => void };
    stream_ops: {
      fsync: (stream: Stream) => number;
      write: (stream: Stream, heap: Int8Array, offset: number, length: number, position: number) => number;
      setattr: (stream: Stream, attributes: Attributes) => void;
    };
  };
}

export interface FileWatcher {
  /** It is absent while a database is being built. */
  progress: ProgressWriter | undefined;
  /** Is called with each error that Postgres is about to get. */
  onError(error: NodeJS.ErrnoException): void;
  /** Ends the engine. After a failed sync the system may have dropped the data, and a second sync would succeed. */
  halt(error: unknown): never;
}

const LOG_SEGMENT = /^[0-9A-F]{24}$/;

export class SyncedFiles extends NodeFS {
  /** The latest write to the log, until it is synced. */
  private unsynced: LogEnd | undefined;

  constructor(
    folder: string,
    private readonly watcher: FileWatcher,
  ) {
    super(folder);
  }

  override async init(pglite: PGlite, options: Parameters<NodeFS['init']>[1]): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(pglite, options);
    emscriptenOpts.onAbort = () => this.watcher.halt(undefined);
    emscriptenOpts.preRun!.push((module: Internals) => {
      this.addSyncing(module);
      this.watchShrinking(module);
    });
    return { emscriptenOpts };
  }

  private addSyncing({ FS, NODEFS }: Internals): void {
    const { stream_ops: streams, convertNodeCode } = NODEFS;
    const { write } = streams;
    NODEFS.convertNodeCode = (error) => (this.watcher.onError(error), convertNodeCode(error));
    streams.write = (stream, heap, offset, length, position) => {
      const count = write(stream, heap, offset, length, position);
      const { name } = stream.node;
      if (LOG_SEGMENT.test(name))
        this.unsynced = logEndOf(name, position, new Uint8Array(heap.buffer, heap.byteOffset + offset, count));
      return count;
    };
    streams.fsync = ({ node, nfd }) => {
      this.orHalt(() => (FS.isDir(node.mode) ? syncOpenFolder(nfd) : this.syncFile(node.name, nfd)));
      return 0;
    };
  }

  private syncFile(name: string, descriptor: number): void {
    fdatasyncSync(descriptor);
    if (name === 'pg_control') this.watcher.progress?.listFiles();
    if (name !== this.unsynced?.segment) return;
    this.watcher.progress?.noteLogEnd(this.unsynced);
    this.unsynced = undefined;
  }

  private watchShrinking({ NODEFS }: Internals): void {
    const { node_ops: nodes, stream_ops: streams } = NODEFS;
    const [{ unlink, setattr: setOnNode }, { setattr: setOnStream }] = [nodes, streams];
    const release = (path: string) => this.orHalt(() => this.watcher.progress?.release(relative(this.rootDir, path)));
    nodes.unlink = (parent, name) => {
      release(`${NODEFS.realPath(parent)}/${name}`);
      unlink(parent, name);
    };
    nodes.setattr = (node, attributes) => {
      if (attributes.size !== undefined) release(NODEFS.realPath(node));
      setOnNode(node, attributes);
    };
    streams.setattr = (stream, attributes) => {
      if (attributes.size !== undefined) release(NODEFS.realPath(stream.node));
      setOnStream(stream, attributes);
    };
  }

  private orHalt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.watcher.onError(error as NodeJS.ErrnoException);
      this.watcher.halt(error);
    }
  }
}

function syncOpenFolder(descriptor: number): void {
  try {
    fsyncSync(descriptor);
  } catch (error) {
    // Some file systems have no way to sync a folder.
    if (!['EINVAL', 'ENOTSUP'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}
