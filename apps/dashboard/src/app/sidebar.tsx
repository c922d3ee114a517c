import { Menu, Text, UnstyledButton, useMantineColorScheme } from '@mantine/core';
import { Check, ChevronsUpDown, LogOut, Monitor, MonitorSmartphone, Moon, Sun } from 'lucide-react';
import { Link, NavLink } from 'react-router';
import { nameOfMe, useSession } from '../api/session.js';
import { Brand } from '../ui/brand.js';
import { NAVIGATION_GROUPS, SCREENS } from './screens.js';
import classes from './sidebar.module.css';

const SCHEMES = [
  { scheme: 'auto', label: 'System', icon: Monitor },
  { scheme: 'light', label: 'Light', icon: Sun },
  { scheme: 'dark', label: 'Dark', icon: Moon },
] as const;

function AccountMenu({ onNavigate }: { onNavigate?: () => void }) {
  const { me, signOut } = useSession();
  // Mantine suspends transitions with a <style> element, which the content security policy refuses.
  const { colorScheme, setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  return (
    <Menu position="top-start" width="target">
      <Menu.Target>
        <UnstyledButton className={classes.link} py={6}>
          <Text component="span" flex={1} miw={0}>
            <Text component="span" display="block" fw={500} truncate>
              {me.org.name}
            </Text>
            <Text component="span" display="block" size="xs" c="dimmed" truncate>
              {me.key.readOnly && 'Read-only · '}
              {nameOfMe(me)}
              {me.person && ` · ${me.role}`}
            </Text>
          </Text>
          <ChevronsUpDown size={14} />
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>Theme</Menu.Label>
        {SCHEMES.map(({ scheme, label, icon: Icon }) => (
          <Menu.Item
            key={scheme}
            leftSection={<Icon size={14} />}
            rightSection={scheme === colorScheme && <Check size={14} aria-label="chosen" />}
            onClick={() => setColorScheme(scheme)}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item component={Link} to="/people" leftSection={<MonitorSmartphone size={14} />} onClick={onNavigate}>
          Sessions
        </Menu.Item>
        <Menu.Item leftSection={<LogOut size={14} />} onClick={signOut}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

export function Sidebar({ onNavigate }: { onNavigate?: () => void }) {
  return (
    <nav className={classes.sidebar} aria-label="Main">
      <div className={classes.brand}>
        <Brand />
      </div>
      {NAVIGATION_GROUPS.map((group) => (
        <div key={group} role="group" aria-label={group}>
          <div className={classes.heading} aria-hidden>
            {group}
          </div>
          {SCREENS.map(
            ({ path, navigation }) =>
              navigation?.group === group && (
                <NavLink key={path} to={path} className={classes.link} onClick={onNavigate}>
                  <navigation.icon size={16} />
                  {navigation.label}
                  <kbd aria-hidden>G {navigation.key.toUpperCase()}</kbd>
                </NavLink>
              ),
          )}
        </div>
      ))}
      <div className={classes.foot}>
        <AccountMenu onNavigate={onNavigate} />
      </div>
    </nav>
  );
}
