import { useHotkeys } from '@mantine/hooks';
import { useRef } from 'react';
import { useNavigate } from 'react-router';
import { SCREENS } from './screens.js';

const SECOND_KEY_MS = 1500;

/** `g`, then a screen's key, goes to that screen, and `/` to the search. Keys typed into a field don't count. */
export function useGoToKeys() {
  const navigate = useNavigate();
  const armedUntil = useRef(0);
  const goTo = (path: string) => {
    if (performance.now() < armedUntil.current) void navigate(path);
    armedUntil.current = 0;
  };
  const search = () => {
    const field = document.getElementById('search');
    if (field) field.focus();
    else void navigate('/search');
  };
  const options = { preventDefault: false };
  useHotkeys([
    ['/', search],
    // Many keyboards have the slash on a shifted key.
    ['shift+/', search],
    ['mod+k', search],
    ['g', () => (armedUntil.current = performance.now() + SECOND_KEY_MS), options],
    ...SCREENS.flatMap(({ path, navigation }): Parameters<typeof useHotkeys>[0] =>
      navigation ? [[navigation.key, () => goTo(path), options]] : [],
    ),
  ]);
}
