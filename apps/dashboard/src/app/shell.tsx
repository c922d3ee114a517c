import { Burger, Drawer } from '@mantine/core';
import { useDebouncedValue, useDisclosure } from '@mantine/hooks';
import { ModalsProvider } from '@mantine/modals';
import { LoaderCircle } from 'lucide-react';
import { Outlet, ScrollRestoration } from 'react-router';
import { useLiveUpdates } from '../api/live.js';
import { Brand } from '../ui/brand.js';
import { Status } from '../ui/status.js';
import classes from './shell.module.css';
import { Sidebar } from './sidebar.js';
import { useGoToKeys } from './use-go-to-keys.js';

/** The notice waits this long, because a proxy may close the stream for a moment now and then. */
const NOTICE_DELAY_MS = 1000;

function Connection() {
  const [isConnected] = useDebouncedValue(useLiveUpdates(), NOTICE_DELAY_MS);
  return (
    <div role="status">
      {!isConnected && (
        <div className={classes.connection}>
          <Status status={{ label: 'Reconnecting', tone: 'attention', icon: LoaderCircle }} />
          What you see may be out of date.
        </div>
      )}
    </div>
  );
}

export function Shell() {
  const [isMenuOpen, menu] = useDisclosure();
  useGoToKeys();
  return (
    <ModalsProvider>
      <a className={classes.skip} href="#content">
        Skip to content
      </a>
      <div className={classes.shell}>
        <header className={classes.bar}>
          <Brand />
          <Burger size="sm" opened={isMenuOpen} onClick={menu.toggle} aria-label="Menu" />
        </header>
        <div className={classes.side}>
          <Sidebar />
        </div>
        <main id="content" tabIndex={-1} className={classes.main}>
          <Outlet />
        </main>
      </div>
      <Drawer
        opened={isMenuOpen}
        onClose={menu.close}
        size={264}
        withCloseButton={false}
        attributes={{ content: { 'aria-label': 'Menu' } }}
        classNames={{ body: classes.drawer }}
      >
        <Sidebar onNavigate={menu.close} />
      </Drawer>
      <Connection />
      <ScrollRestoration />
    </ModalsProvider>
  );
}
