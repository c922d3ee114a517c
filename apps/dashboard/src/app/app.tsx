import { Button, MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { Compass } from 'lucide-react';
import { createBrowserRouter, Link, RouterProvider, useRouteError } from 'react-router';
import { queryClient } from '../api/query-client.js';
import { NeededRole } from '../api/session.js';
import { SignInScreen } from '../sign-in/sign-in-screen.js';
import { SignedIn } from '../sign-in/signed-in.js';
import { Page } from '../ui/page.js';
import { Empty, Failure, Loading } from '../ui/states.js';
import { SCREENS } from './screens.js';
import { Shell } from './shell.js';
import { theme } from './theme.js';

function NotFound() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no page at this address">
        <Button component={Link} to="/" variant="default">
          Go to the overview
        </Button>
      </Empty>
    </Page>
  );
}

/** Retrying reloads the page, since a tab that was open during an upgrade asks for files that no longer exist. */
function Crashed() {
  return <Failure title="This page could not be shown" error={useRouteError()} onRetry={() => location.reload()} />;
}

function routeTo({ path, load, needs = 'member' }: (typeof SCREENS)[number]) {
  const lazy = async () => {
    const Screen = await load();
    return {
      element: (
        <NeededRole value={needs}>
          <Screen />
        </NeededRole>
      ),
    };
  };
  return { path, lazy };
}

const router = createBrowserRouter([
  { path: '/sign-in', Component: SignInScreen, ErrorBoundary: Crashed },
  {
    element: (
      <SignedIn>
        <Shell />
      </SignedIn>
    ),
    ErrorBoundary: Crashed,
    HydrateFallback: Loading,
    children: [
      {
        ErrorBoundary: Crashed,
        children: [...SCREENS.map(routeTo), { path: '*', Component: NotFound }],
      },
    ],
  },
]);

export function App() {
  return (
    // Mantine's CSS variables and global classes need a <style> element, which the content security policy refuses.
    // theme.css has them instead.
    <MantineProvider theme={theme} defaultColorScheme="auto" withCssVariables={false} withGlobalClasses={false}>
      <Notifications position="bottom-right" limit={5} containerWidth={360} />
      <QueryClientProvider client={queryClient}>
        <RouterProvider router={router} />
      </QueryClientProvider>
    </MantineProvider>
  );
}
