import { Textarea } from '@mantine/core';
import { useEffect, useState } from 'react';
import { parse, stringify } from 'yaml';
import classes from './form.module.css';
import { differences, isRecord } from './paths.js';

interface YamlViewProps<Draft> {
  /** Such as "route". */
  what: string;
  draft: Draft;
  readOnly: boolean;
  /** Why the text cannot be read. While there is a fault, `draft` is the last text that could. */
  fault: string | null;
  onChange: (draft: Draft) => void;
  onFault: (fault: string | null) => void;
}

function read<Draft>(what: string, text: string): Draft {
  const value: unknown = parse(text);
  if (!isRecord(value)) throw new Error(`A ${what} is a mapping, with keys such as name and trigger.`);
  // As it will be sent. An alias that holds itself is refused here.
  return JSON.parse(JSON.stringify(value)) as Draft;
}

export function YamlView<Draft>({ what, draft, readOnly, fault, onChange, onFault }: YamlViewProps<Draft>) {
  const [typed, setTyped] = useState<{ text: string; draft: Draft }>();
  // What was typed stays as typed, unless the draft has been replaced from elsewhere.
  const isAsTyped = !!typed && !differences(typed.draft, draft).length;
  const text = isAsTyped ? typed.text : stringify(draft, { lineWidth: 0 });
  useEffect(() => {
    if (fault && !isAsTyped) onFault(null);
  }, [fault, isAsTyped, onFault]);
  const edit = (text: string) => {
    try {
      const edited = read<Draft>(what, text);
      setTyped({ text, draft: edited });
      onChange(edited);
      onFault(null);
    } catch (error) {
      setTyped({ text, draft });
      onFault((error as Error).message.replace(/:?\n[^]*/, ''));
    }
  };
  return (
    <Textarea
      aria-label={`The ${what} as YAML`}
      rows={32}
      resize="vertical"
      spellCheck={false}
      readOnly={readOnly}
      error={fault}
      description={`The same format as a ${what} in the config file. Comments are not saved.`}
      inputWrapperOrder={['description', 'error', 'input']}
      classNames={{ input: classes.code }}
      value={text}
      onChange={({ target }) => edit(target.value)}
    />
  );
}
