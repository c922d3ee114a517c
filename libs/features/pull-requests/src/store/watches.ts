import { sql } from '#platform/database';
import { timetable } from '#platform/queue';

export const FOLLOW_TIMES = timetable({
  waits: [
    { table: sql`pull_requests`, column: sql`look_at`, keepSeconds: 0 },
    { table: sql`pull_request_watches`, column: sql`due_at`, keepSeconds: 0 },
    { table: sql`pull_request_watches`, column: sql`read_at`, keepSeconds: 0 },
  ],
});
