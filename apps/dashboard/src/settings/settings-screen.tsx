import { Stack, Tabs } from '@mantine/core';
import { useNavigate, useParams } from 'react-router';
import { Page } from '../ui/page.js';
import { AuditTrail } from './audit-trail.js';
import { BudgetSettings } from './budget-settings.js';
import { DeveloperPages } from './developer-pages.js';
import { Deliveries } from './notifications/deliveries.js';
import { SlackSettings } from './notifications/slack-settings.js';
import { WebhookSettings } from './notifications/webhook-settings.js';
import { RunningCommands } from './running-commands.js';
import { TrackerTokens } from './tracker-tokens.js';

const TABS = [
  { name: 'notifications', label: 'Notifications', sections: [SlackSettings, WebhookSettings, Deliveries] },
  { name: 'trackers', label: 'Trackers', sections: [TrackerTokens] },
  { name: 'budgets', label: 'Budgets', sections: [BudgetSettings] },
  { name: 'audit', label: 'Audit', sections: [RunningCommands, AuditTrail] },
  { name: 'api', label: 'API', sections: [DeveloperPages] },
] as const;

export function SettingsScreen() {
  const navigate = useNavigate();
  const { tab } = useParams();
  const { name, sections } = TABS.find((candidate) => candidate.name === tab) ?? TABS[0];
  return (
    <Page title="Settings">
      <Tabs mt={-12} value={name} onChange={(chosen) => void navigate(`/settings/${chosen}`)}>
        <Tabs.List>
          {TABS.map(({ name, label }) => (
            <Tabs.Tab key={name} value={name} px={10}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={name} pt={20}>
          <Stack gap={28}>
            {sections.map((Section, index) => (
              <Section key={index} />
            ))}
          </Stack>
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
