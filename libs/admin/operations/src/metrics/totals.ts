import { Injectable, Logger, type OnApplicationShutdown } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { AggregatorRegistry, type Registry } from 'prom-client';
import { Database, json } from '#platform/database';
import { messageOf } from '#rules';
import { newInstruments, type Instruments } from './instruments.js';

const SAVE_WITHIN_MS = 5000;

interface Total {
  metric: string;
  /** The metric's name, or for a histogram that of its buckets, sum or count. */
  series: string;
  labels: object;
  value: number;
}

async function totalsIn({ registry }: Instruments): Promise<Total[]> {
  return (await registry.getMetricsAsJSON()).flatMap(({ name, values }) =>
    values.flatMap(({ labels, value, ...rest }) =>
      value ? { metric: name, series: (rest as { metricName?: string }).metricName ?? name, labels, value } : [],
    ),
  );
}

/**
 * Counts in memory and adds the counts to the database a moment later, outside the pipeline's transactions.
 * So every replica reports the same totals, and a restart resets none.
 */
@Injectable()
export class Totals implements OnApplicationShutdown {
  private readonly logger = new Logger(Totals.name);
  private readonly saving = new Mutex();
  private counting: Instruments | undefined;
  /** The counts taken from `counting`. They stay here until the database accepts them. */
  private unsaved: Total[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly db: Database) {}

  /** Counts once the caller's transaction has committed. */
  count(observe: (instruments: Instruments) => void): void {
    this.db.afterCommit(() => {
      observe((this.counting ??= newInstruments()));
      this.timer ??= setTimeout(() => void this.saveQuietly(), SAVE_WITHIN_MS).unref();
    });
  }

  async read(): Promise<Registry> {
    await this.save();
    const stored = await this.db.sql<Total>`SELECT * FROM metric_totals ORDER BY metric, labels::text`;
    const zeros = await newInstruments().registry.getMetricsAsJSON();
    const totals = zeros.map((metric) => ({
      ...metric,
      values: stored
        .filter((total) => total.metric === metric.name)
        .map(({ series, labels, value }) => ({ labels, value, ...(series !== metric.name && { metricName: series }) })),
    }));
    return AggregatorRegistry.aggregate([zeros, totals]);
  }

  /** By now the last step and request have been counted. The database is in a global module, so it closes later. */
  onApplicationShutdown(): Promise<void> {
    return this.saveQuietly();
  }

  private saveQuietly(): Promise<void> {
    return this.save().catch((error) => this.logger.debug(`The metrics were not saved: ${messageOf(error)}`));
  }

  private save(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return this.saving.runExclusive(async () => {
      await this.addUnsaved();
      const { counting } = this;
      this.counting = undefined;
      if (counting) this.unsaved = await totalsIn(counting);
      await this.addUnsaved();
    });
  }

  private async addUnsaved(): Promise<void> {
    if (!this.unsaved.length) return;
    // Every replica writes the rows in the same order, so that two cannot deadlock.
    await this.db.sql`
      INSERT INTO metric_totals AS t (metric, series, labels, value)
      SELECT * FROM jsonb_to_recordset(${json(this.unsaved)}) AS u (metric text, series text, labels jsonb, value float8)
      ORDER BY 1, 2, 3
      ON CONFLICT (metric, series, labels) DO UPDATE SET value = t.value + excluded.value`;
    this.unsaved = [];
  }
}
