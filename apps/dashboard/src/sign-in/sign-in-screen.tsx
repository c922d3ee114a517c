import { Button, Code, Divider, PasswordInput, Stack, Text } from '@mantine/core';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { Link, useLocation, useNavigate } from 'react-router';
import { createParallax } from '#sdk';
import { OIDC_FAILURES } from '#wording';
import { storedKey } from '../api/stored-key.js';
import { Brand } from '../ui/brand.js';
import { Notice } from '../ui/notice.js';
import { Loading } from '../ui/states.js';
import { readApiUrl, redeemCode, redeemKey } from './credentials.js';
import classes from './sign-in.module.css';

/** Keeps the page that the person wanted while they are at the OpenID provider. */
const WANTED_PAGE = 'parallax.wanted-page';

const REFUSALS = {
  expired: 'Your sign-in has expired. Sign in again.',
  refused: 'You were signed out: the session was ended, or its key or person was removed.',
};

function ProviderButton({ from }: { from: string }) {
  const { data } = useQuery({
    queryKey: ['sign-in options'],
    queryFn: async () => createParallax({ baseUrl: await readApiUrl() }).getSignInOptions(),
  });
  if (!data?.oidcUrl) return null;
  return (
    <>
      <Divider label="or" />
      <Button
        component="a"
        variant="default"
        href={`${data.oidcUrl}?dashboard=${encodeURIComponent(location.origin)}`}
        onClick={() => sessionStorage.setItem(WANTED_PAGE, from)}
      >
        Continue with {data.oidcName}
      </Button>
    </>
  );
}

export function SignInScreen() {
  const navigate = useNavigate();
  const location = useLocation();
  const { from = sessionStorage.getItem(WANTED_PAGE) ?? '/' } = (location.state ?? {}) as { from?: string };
  const [key, setKey] = useState('');
  const enter = (accepted: string) => {
    sessionStorage.removeItem(WANTED_PAGE);
    storedKey.save(accepted);
    void navigate(from, { replace: true });
  };
  const signIn = useMutation({ mutationFn: redeemKey, onSuccess: enter, meta: { signsIn: true } });
  const { mutate: redeem, ...link } = useMutation({
    mutationFn: redeemCode,
    onSuccess: enter,
    meta: { signsIn: true },
  });

  const fragment = new URLSearchParams(location.hash.slice(1));
  const code = fragment.get('code');
  const spent = useRef<string>(null);
  useEffect(() => {
    if (!code || code === spent.current) return;
    spent.current = code;
    void navigate('/sign-in', { replace: true, state: { from } });
    redeem(code);
  }, [code, from, navigate, redeem]);

  if (code || link.isPending) return <Loading rows={0} />;
  const failure = Object.entries(OIDC_FAILURES).find(([name]) => name === fragment.get('failure'))?.[1];
  const refusal = storedKey.refusal();
  const notice = link.error?.message ?? failure ?? (refusal && REFUSALS[refusal]);
  return (
    <main className={classes.screen}>
      <title>Sign in · Parallax</title>
      <form
        className={classes.card}
        onSubmit={(event) => {
          event.preventDefault();
          if (!signIn.isPending) signIn.mutate(key);
        }}
      >
        <Stack>
          <Brand />
          <h1>Sign in</h1>
          {notice && <Notice tone="attention">{notice}</Notice>}
          <PasswordInput
            label="User key"
            placeholder="prx_usr_…"
            autoComplete="current-password"
            autoFocus
            value={key}
            onChange={(event) => setKey(event.currentTarget.value)}
            error={signIn.error?.message}
            errorProps={{ role: 'alert' }}
          />
          <Button type="submit" loading={signIn.isPending}>
            Sign in
          </Button>
          <ProviderButton from={from} />
          {storedKey.read() && (
            <Button component={Link} to="/" variant="default">
              Stay signed in as before
            </Button>
          )}
          <Text size="xs" c="dimmed">
            No key at hand? Ask an admin for a link, or print one with <Code>parallax dashboard</Code>.
          </Text>
        </Stack>
      </form>
    </main>
  );
}
