import { useEffect } from 'react';
import { useLocation, useNavigate, useNavigation, type NavigateOptions } from 'react-router';

/** Navigates once the server has answered. A person who has left the page meanwhile, or is leaving it, is not pulled back. */
export function useFollowUp(): (to: string, options?: NavigateOptions) => void {
  const navigate = useNavigate();
  const { pathname } = useLocation();
  const isLeaving = useNavigation().state !== 'idle';
  return (to, options) => {
    if (!isLeaving && window.location.pathname === pathname) void navigate(to, options);
  };
}

/** Replaces the page with another, under the same condition as `useFollowUp`. */
export function FollowUp({ to }: { to: string }) {
  const followUp = useFollowUp();
  useEffect(() => followUp(to, { replace: true }));
  return null;
}
