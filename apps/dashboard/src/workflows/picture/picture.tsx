import { VisuallyHidden } from '@mantine/core';
import { CircleHelp } from 'lucide-react';
import type { CSSProperties } from 'react';
import { textAt, valueAt } from '../../forms/paths.js';
import { colourOf, Status, type StatusStyle } from '../../ui/status.js';
import { Dim } from '../../ui/text.js';
import { loopsOf, nameOf, type Loop } from '../steps.js';
import { isStepType, STEP_KINDS } from '../workflow-model.js';
import classes from './picture.module.css';

/** The state of a step, in a run or in the editor. */
export interface StepMark {
  status?: StatusStyle;
  /** Shown after the step's name, such as "round 2". */
  aside?: string;
  /** How often its failure has sent the run back. Undefined where there is no run. */
  timesBack?: number;
  isCurrent?: boolean;
}

function describe(step: unknown): string {
  const type = textAt(step, 'type');
  if (type === 'shell') return [textAt(step, 'runner'), textAt(step, 'command')].filter(Boolean).join(': ');
  if (type !== 'agent') return isStepType(type) ? STEP_KINDS[type].does : '';
  return `${textAt(step, 'agent') || 'No agent yet'}${valueAt(step, 'wait') === true ? '' : ', not waited for'}`;
}

const countOf = ({ bound }: Loop, used: number | undefined) =>
  used === undefined ? `max ${bound}` : `${used} of ${bound}`;

/** The steps from top to bottom, with an arrow back for each loop. */
export function StepDiagram({ steps, marks }: { steps: unknown[]; marks: StepMark[] }) {
  const loops = loopsOf(steps);
  const lanes = Math.max(-1, ...loops.map(({ lane }) => lane)) + 1;
  return (
    <ol className={classes.picture} aria-label="Picture of the steps" style={{ '--lanes': lanes } as CSSProperties}>
      {steps.map((step, index) => {
        const { status, aside, timesBack, isCurrent } = marks[index] ?? {};
        const type = textAt(step, 'type');
        const { icon: Icon, label } = isStepType(type) ? STEP_KINDS[type] : { icon: CircleHelp, label: 'Unknown' };
        const loop = loops.find(({ from }) => from === index);
        return (
          <li
            key={index}
            className={classes.step}
            aria-current={isCurrent ? 'step' : undefined}
            style={isCurrent && status ? { borderColor: colourOf(status.tone) } : undefined}
          >
            <Icon size={16} role="img" aria-label={label} className={classes.kind} />
            <div className={classes.words}>
              <strong>
                {nameOf(step) || 'Unnamed'} {aside && <Dim>{aside}</Dim>}
              </strong>
              <small>{describe(step)}</small>
            </div>
            {status && <Status status={status} iconOnly="phone" />}
            {loop && (
              <div
                className={classes.loop}
                data-taken={!!timesBack || undefined}
                style={{ '--span': loop.from - loop.to, '--lane': loop.lane } as CSSProperties}
              >
                <VisuallyHidden>On failure, back to {nameOf(steps[loop.to])}: </VisuallyHidden>
                <span className={classes.count}>{countOf(loop, timesBack)}</span>
              </div>
            )}
          </li>
        );
      })}
    </ol>
  );
}
