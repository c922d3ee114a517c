/** The one lib that writes each table. Any lib may read it. */
export const TABLES_OF = {
  'features/agent-tools': ['run_allowances'],
  'features/questions': ['questions'],
  'features/workflows': ['workflows', 'workflow_versions', 'workflow_runs'],
  'features/board': ['boards', 'cards'],
  'features/beads': ['store_offers', 'store_calls'],
  'features/channels': ['channels', 'messages', 'channel_readers', 'channel_listeners'],
  'features/pull-requests': ['pull_requests', 'pull_request_watches'],
  'features/verification': ['verifications'],
  'features/notifications': ['destinations', 'deliveries', 'alerts'],
  'admin/operations': ['metric_totals', 'running_commands'],
  // Triggers in the database write `search_documents`.
  'admin/archive': ['prunes', 'prune_holds', 'search_documents'],
  'pipeline/routing': ['routes', 'route_projects', 'route_renames', 'removed_routes', 'save_passes', 'claims'],
  'pipeline/agent-lock': ['requests', 'pauses', 'budgets', 'failure_streaks'],
  'pipeline/outcomes': ['effects'],
  'domain/runs': ['runs', 'transcript_entries', 'run_files'],
  'domain/fleet': ['runners', 'agents', 'agent_offers'],
  'domain/projects': ['projects', 'items', 'item_reads', 'integrations', 'credential_limits', 'deleted_versions'],
  'platform/access': ['organizations', 'people', 'api_keys', 'sign_in_codes', 'idempotency_keys'],
  'platform/events': ['events'],
  'platform/database': ['installation', 'migrations'],
};

/** The only code that may write a table without naming it. */
export const WRITERS_OF_ANY_TABLE = [
  // These two write only a table that its owner names as `table`, in a `timetable` or a `retention`.
  'libs/platform/queue/src/clock-watch.ts',
  'libs/admin/archive/src/records/prunes.ts',
  // A restore refuses any database but an empty one, and fills it before any lib runs, as a migration does.
  'libs/platform/database/src/backup/restore-backup.ts',
];
