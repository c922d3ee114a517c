import { ActionIcon, Button, Group, Text } from '@mantine/core';
import { ArrowDown, ArrowUp, ChevronDown, ChevronRight, Trash2 } from 'lucide-react';
import { useRef, useState } from 'react';
import { Fields, TextField } from '../../forms/fields.js';
import { ListEntry, useForm } from '../../forms/form.js';
import { textAt } from '../../forms/paths.js';
import { ACTS } from '../../ui/click-guard.js';
import { useConfirm } from '../../ui/confirm.js';
import { Panel } from '../../ui/page.js';
import { Dim } from '../../ui/text.js';
import { nameOf, stepsOf, unusedName, withReferencesRenamed } from '../steps.js';
import { isStepType, STEP_KINDS } from '../workflow-model.js';
import classes from './editor.module.css';
import { StepFields } from './step-fields.js';

/** A longer workflow opens with its steps folded. */
const MAX_OPEN_STEPS = 8;

const moved = <T,>(list: T[], from: number, to: number) => list.toSpliced(from, 1).toSpliced(to, 0, list[from]!);

const keysFor = (steps: unknown[]) => steps.map((_, index) => index);

export function StepList() {
  const { draft, set, readOnly } = useForm();
  const steps = stepsOf(draft);
  // A step's name can be edited, so it cannot be its React key. These keys keep a moved step's focus and fold.
  const [keys, setKeys] = useState(() => keysFor(steps));
  if (keys.length !== steps.length) setKeys(keysFor(steps));
  const [newest, setNewest] = useState<number>();

  const rearrange = (change: <T>(list: T[]) => T[]) => (set('steps', change(steps)), setKeys(change(keys)));
  const add = (type: string) => {
    const key = Math.max(-1, ...keys) + 1;
    set('steps', [
      ...steps,
      { name: unusedName(steps.map(nameOf), type), type, ...(type === 'agent' && { wait: true }) },
    ]);
    setKeys([...keys, key]);
    setNewest(key);
  };
  return (
    <Fields>
      {steps.map((_, index) => (
        <StepCard
          key={keys[index] ?? index}
          index={index}
          startsOpen={steps.length <= MAX_OPEN_STEPS || keys[index] === newest}
          onMove={(to) => rearrange((list) => moved(list, index, to))}
          onRemove={() => rearrange((list) => list.toSpliced(index, 1))}
        />
      ))}
      {!readOnly && (
        <Group gap={8} role="group" aria-label="Add a step">
          <Text c="dimmed">Add</Text>
          {Object.entries(STEP_KINDS).map(([type, { label, icon: Icon, does }]) => (
            <Button
              key={type}
              size="xs"
              variant="default"
              title={does}
              leftSection={<Icon size={14} />}
              onClick={() => add(type)}
            >
              {label}
            </Button>
          ))}
        </Group>
      )}
    </Fields>
  );
}

interface StepCardProps {
  index: number;
  startsOpen: boolean;
  onMove: (to: number) => void;
  onRemove: () => void;
}

function StepCard({ index, startsOpen, onMove, onRemove }: StepCardProps) {
  const { draft, set, readOnly } = useForm();
  const [isOpen, setOpen] = useState(startsOpen);
  const steps = stepsOf(draft);
  const [name, type] = [nameOf(steps[index]), textAt(steps[index], 'type')];
  const label = `step ${index + 1}`;

  // References are renamed only once the field is left, since a half-typed name may be another step's.
  const knownAs = useRef(name);
  const others = steps.toSpliced(index, 1).map(nameOf);
  const isOwn = (candidate: string) => !!candidate && !others.includes(candidate);
  const noteName = () => isOwn(name) && (knownAs.current = name);
  const followName = () => {
    const before = knownAs.current;
    if (name !== before && isOwn(name) && isOwn(before)) set('steps', withReferencesRenamed(steps, before, name));
    noteName();
  };
  const confirm = useConfirm(`${index} ${name}`);
  const removal = {
    title: `Remove “${name}”?`,
    body: 'What you wrote in it goes too.',
    verb: 'Remove step',
    danger: true,
  };
  return (
    <div role="group" aria-label={`Step ${index + 1}`}>
      <Panel padded>
        <ListEntry list="steps" index={index}>
          <Fields>
            <div className={classes.head}>
              <ActionIcon aria-label={`Fields of ${label}`} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
                {isOpen ? <ChevronDown size={16} /> : <ChevronRight size={16} />}
              </ActionIcon>
              <span className={classes.kind}>
                <Dim>{index + 1}</Dim> {isStepType(type) && STEP_KINDS[type].label}
              </span>
              <div className={classes.name} onFocus={noteName} onBlur={followName}>
                <TextField hideLabel code path="name" label={`Name of ${label}`} placeholder="Its name" />
              </div>
              {!readOnly && (
                <div className={classes.moves}>
                  <ActionIcon
                    {...ACTS}
                    aria-label={`Move ${label} up`}
                    disabled={index === 0}
                    onClick={() => onMove(index - 1)}
                  >
                    <ArrowUp size={15} />
                  </ActionIcon>
                  <ActionIcon
                    {...ACTS}
                    aria-label={`Move ${label} down`}
                    disabled={index === steps.length - 1}
                    onClick={() => onMove(index + 1)}
                  >
                    <ArrowDown size={15} />
                  </ActionIcon>
                  <ActionIcon {...ACTS} aria-label={`Remove ${label}`} onClick={() => confirm(removal, onRemove)}>
                    <Trash2 size={15} />
                  </ActionIcon>
                </div>
              )}
            </div>
            {isOpen && <StepFields steps={steps} index={index} />}
          </Fields>
        </ListEntry>
      </Panel>
    </div>
  );
}
