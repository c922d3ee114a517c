import type { MigrationInterface, QueryRunner } from 'typeorm';

export class DeferralCodes1798500000000 implements MigrationInterface {
  async up(queries: QueryRunner): Promise<void> {
    await queries.query(`
      UPDATE requests SET deferred_for = CASE deferred_for
        WHEN 'reading the item''s history, to learn who triggered it' THEN 'history-unread'
        WHEN 'the card waits for its parents to be done' THEN 'card-blocked'
        WHEN 'review is at its limit, counting the cards that are being worked on' THEN 'review-full'
        WHEN 'the runner that has its beads store is away' THEN 'store-away' END
      WHERE deferred_for IS NOT NULL`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only run forward. Restore a backup instead.'));
  }
}
