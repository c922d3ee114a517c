import { Button, type ButtonProps, type ElementProps } from '@mantine/core';
import { Plus, type LucideIcon } from 'lucide-react';
import { useNavigate } from 'react-router';
import type { Parallax } from '#sdk';
import type { Role } from '#wording';
import { useObstacles } from '../api/session.js';
import { useAction, type ActionOptions } from '../api/use-action.js';
import { ACTS } from './click-guard.js';
import { subjectOf, useConfirm, type Confirmation } from './confirm.js';

export interface WriteButtonProps extends ButtonProps, ElementProps<'button', keyof ButtonProps> {
  icon?: LucideIcon;
  /** The role that it needs, if that differs from its screen's. */
  needs?: Role;
}

/** A button that leads to a change, so it is disabled for a role that may not make it. The main action takes `variant="filled"`. */
export function WriteButton({ icon: Icon, needs, disabled, title, ...props }: WriteButtonProps) {
  const obstacle = useObstacles()(needs);
  return (
    <Button
      {...ACTS}
      variant="default"
      leftSection={Icon && <Icon size={14} />}
      disabled={!!obstacle || disabled}
      title={obstacle ?? title}
      {...props}
    />
  );
}

/** Leads to the page on which something new is written. */
export function NewPageButton({ to, ...props }: WriteButtonProps & { to: string }) {
  const navigate = useNavigate();
  return <WriteButton icon={Plus} onClick={() => void navigate(to)} {...props} />;
}

interface ActionButtonProps<Result> extends WriteButtonProps, Pick<ActionOptions<Result, void>, 'done' | 'onSuccess'> {
  act: (api: Parallax) => Promise<Result>;
  /** If given, the person is asked to confirm first. */
  confirmation?: Confirmation;
}

/** A button that makes one API call, with a spinner and toasts. */
export function ActionButton<Result>({ act, done, onSuccess, confirmation, ...props }: ActionButtonProps<Result>) {
  // A confirmed call is the one of the moment of asking, whatever this button has been given since.
  const call = { act, done };
  const { mutate, isPending } = useAction((api, { act }: typeof call) => act(api), {
    done: (result, { done }) => (typeof done === 'function' ? done(result) : done),
    onSuccess: (result) => onSuccess?.(result),
  });
  const confirm = useConfirm(subjectOf(confirmation));
  const press = () => (confirmation ? confirm(confirmation, () => mutate(call)) : mutate(call));
  return <WriteButton loading={isPending} onClick={press} {...props} />;
}
