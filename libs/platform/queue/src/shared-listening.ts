import { PostgresConnection, PostgresQueueBackend, type BackendFactory, type PgPool } from 'bullmq';
import type { Listener } from '#platform/database';

type ListenClient = Awaited<ReturnType<PostgresConnection['getListenClient']>>;

/** BullMQ gives each worker a connection to listen on. Here they share one, since a managed database allows few. */
class SharedListening extends PostgresConnection {
  constructor(
    pool: PgPool,
    private readonly listener: Listener,
  ) {
    super(pool);
    // This makes a waiting worker look for the jobs that it was not told of.
    listener.on('connected', () => this.emit('listenerinvalidated'));
  }

  /** A worker uses no more of its client than this. */
  override getListenClient(): Promise<ListenClient> {
    const { listener } = this;
    const client = {
      query: (statement: string) => listener.listen(statement),
      on: listener.on.bind(listener),
      removeListener: listener.removeListener.bind(listener),
    };
    return Promise.resolve(client as unknown as ListenClient);
  }
}

export function backendsSharing(pool: PgPool, listener: Listener): BackendFactory<PostgresQueueBackend> {
  return (name, options) => new PostgresQueueBackend(new SharedListening(pool, listener), name, options as never);
}
