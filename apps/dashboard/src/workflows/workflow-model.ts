import { Bot, Hand, SquareTerminal, StickyNote, type LucideIcon } from 'lucide-react';
import type { Workflow } from '#sdk';
import { formatDuration } from '../ui/format.js';

type StepType = Workflow['steps'][number]['type'];

export const STEP_KINDS: Record<StepType, { label: string; icon: LucideIcon; does: string }> = {
  agent: { label: 'Agent', icon: Bot, does: 'Gives an agent a prompt' },
  shell: { label: 'Shell', icon: SquareTerminal, does: 'Runs a command on a runner' },
  gate: { label: 'Gate', icon: Hand, does: 'Waits for a person' },
  note: { label: 'Note', icon: StickyNote, does: 'Records a line' },
};

export const isStepType = (type: string): type is StepType => Object.hasOwn(STEP_KINDS, type);

export const WORKFLOWS_PAGE = { label: 'Workflows', to: '/workflows' };

export function describeTrigger({ trigger }: Workflow): string {
  if (trigger.type === 'schedule') return `Every ${formatDuration(trigger.everyMinutes * 60_000)}`;
  return trigger.type === 'event' ? `On ${trigger.event}` : 'By hand or by a route';
}
