import {
  Activity,
  Bot,
  FolderGit2,
  GitPullRequest,
  House,
  KeyRound,
  ListOrdered,
  MessagesSquare,
  Play,
  Route,
  Search,
  Settings,
  SquareKanban,
  Sunrise,
  Users,
  Workflow,
  type LucideIcon,
} from 'lucide-react';
import type { ComponentType } from 'react';
import type { Role } from '#wording';

export const NAVIGATION_GROUPS = ['Work', 'Configure'] as const;

interface Screen {
  path: string;
  /** The import is dynamic, so that each screen's code is downloaded only when it is opened. */
  load: () => Promise<ComponentType>;
  /** The role that its controls need, unless they say otherwise. It is `member` by default. */
  needs?: Role;
  /** The screen's entry in the sidebar. Pressing `g` and then `key` opens the screen. */
  navigation?: { label: string; icon: LucideIcon; group: (typeof NAVIGATION_GROUPS)[number]; key: string };
}

export const SCREENS: Screen[] = [
  {
    path: '/',
    load: async () => (await import('../overview/overview-screen.js')).OverviewScreen,
    navigation: { label: 'Overview', icon: House, group: 'Work', key: 'o' },
  },
  {
    path: '/report',
    load: async () => (await import('../report/report-screen.js')).ReportScreen,
    navigation: { label: 'Report', icon: Sunrise, group: 'Work', key: 'n' },
  },
  {
    path: '/pull-requests',
    load: async () => (await import('../pull-requests/pull-requests-screen.js')).PullRequestsScreen,
    navigation: { label: 'Pull requests', icon: GitPullRequest, group: 'Work', key: 'l' },
  },
  {
    path: '/pull-requests/:id',
    load: async () => (await import('../pull-requests/pull-request-screen.js')).PullRequestScreen,
  },
  {
    path: '/kanban',
    load: async () => (await import('../kanban/kanban-screen.js')).KanbanScreen,
    navigation: { label: 'Board', icon: SquareKanban, group: 'Work', key: 'b' },
  },
  { path: '/kanban/:id', load: async () => (await import('../kanban/card-screen.js')).CardScreen },
  {
    path: '/channels',
    load: async () => (await import('../channels/channels-screen.js')).ChannelsScreen,
    navigation: { label: 'Channels', icon: MessagesSquare, group: 'Work', key: 'c' },
  },
  {
    path: '/runs',
    load: async () => (await import('../runs/runs-screen.js')).RunsScreen,
    navigation: { label: 'Runs', icon: Play, group: 'Work', key: 'r' },
  },
  { path: '/runs/:id', load: async () => (await import('../runs/run-screen.js')).RunScreen },
  {
    path: '/queue',
    load: async () => (await import('../queue/queue-screen.js')).QueueScreen,
    navigation: { label: 'Queue', icon: ListOrdered, group: 'Work', key: 'q' },
  },
  { path: '/queue/:id', load: async () => (await import('../queue/request-screen.js')).RequestScreen },
  {
    path: '/workflows',
    load: async () => (await import('../workflows/workflows-screen.js')).WorkflowsScreen,
    navigation: { label: 'Workflows', icon: Workflow, group: 'Work', key: 'w' },
  },
  {
    path: '/workflows/-/new',
    needs: 'admin',
    load: async () => (await import('../workflows/editor/new-workflow-screen.js')).NewWorkflowScreen,
  },
  {
    path: '/workflows/:id',
    needs: 'admin',
    load: async () => (await import('../workflows/editor/workflow-screen.js')).WorkflowScreen,
  },
  {
    path: '/workflows/runs/:id',
    load: async () => (await import('../workflows/runs/workflow-run-screen.js')).WorkflowRunScreen,
  },
  {
    path: '/activity',
    load: async () => (await import('../activity/activity-screen.js')).ActivityScreen,
    navigation: { label: 'Activity', icon: Activity, group: 'Work', key: 'e' },
  },
  {
    path: '/agents',
    load: async () => (await import('../agents/agents-screen.js')).AgentsScreen,
    navigation: { label: 'Agents', icon: Bot, group: 'Work', key: 'a' },
  },
  {
    path: '/search',
    load: async () => (await import('../search/search-screen.js')).SearchScreen,
    navigation: { label: 'Search', icon: Search, group: 'Work', key: 'f' },
  },

  {
    path: '/routes',
    needs: 'admin',
    load: async () => (await import('../routes/routes-screen.js')).RoutesScreen,
    navigation: { label: 'Routes', icon: Route, group: 'Configure', key: 't' },
  },
  {
    path: '/routes/-/new',
    needs: 'admin',
    load: async () => (await import('../routes/new-route-screen.js')).NewRouteScreen,
  },
  { path: '/routes/:id', needs: 'admin', load: async () => (await import('../routes/route-screen.js')).RouteScreen },
  {
    path: '/projects',
    needs: 'admin',
    load: async () => (await import('../projects/projects-screen.js')).ProjectsScreen,
    navigation: { label: 'Projects', icon: FolderGit2, group: 'Configure', key: 'p' },
  },
  {
    path: '/projects/:id',
    needs: 'admin',
    load: async () => (await import('../projects/project-screen.js')).ProjectScreen,
  },
  {
    path: '/people',
    needs: 'admin',
    load: async () => (await import('../people/people-screen.js')).PeopleScreen,
    navigation: { label: 'People', icon: Users, group: 'Configure', key: 'u' },
  },
  {
    path: '/terminal',
    needs: 'viewer',
    load: async () => (await import('../sign-in/terminal-screen.js')).TerminalScreen,
  },
  {
    path: '/keys',
    needs: 'viewer',
    load: async () => (await import('../keys/keys-screen.js')).KeysScreen,
    navigation: { label: 'Keys', icon: KeyRound, group: 'Configure', key: 'k' },
  },
  {
    path: '/settings',
    needs: 'admin',
    load: async () => (await import('../settings/settings-screen.js')).SettingsScreen,
    navigation: { label: 'Settings', icon: Settings, group: 'Configure', key: 's' },
  },
  {
    path: '/settings/:tab',
    needs: 'admin',
    load: async () => (await import('../settings/settings-screen.js')).SettingsScreen,
  },
];
