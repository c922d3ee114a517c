import { useEffect } from 'react';
import { useLocation, useNavigate, useNavigation, type NavigateOptions } from 'react-router';

/** For navigating after the server answers. It does nothing if the person has left the page, or is leaving it. */
export function useNavigateIfStillHere(): (to: string, options?: NavigateOptions) => void {
  const navigate = useNavigate();
  const { pathname } = useLocation();
  const isLeaving = useNavigation().state !== 'idle';
  return (to, options) => {
    if (!isLeaving && window.location.pathname === pathname) void navigate(to, options);
  };
}

/** Replaces the page with another, under the same condition as `useNavigateIfStillHere`. */
export function Redirect({ to }: { to: string }) {
  const navigate = useNavigateIfStillHere();
  useEffect(() => navigate(to, { replace: true }));
  return null;
}
