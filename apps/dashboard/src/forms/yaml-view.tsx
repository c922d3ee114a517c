import { Textarea } from '@mantine/core';
import { useEffect, useState } from 'react';
import { parse, stringify } from 'yaml';
import classes from './form.module.css';
import { differences, isRecord } from './paths.js';
import { isUnreadable } from './unreadable.js';

interface YamlViewProps<Draft> {
  /** The noun for the document, such as "route". */
  what: string;
  draft: Draft;
  readOnly: boolean;
  /** Why the text cannot be parsed. While it is set, `draft` comes from the last text that could be. */
  error: string | null;
  onChange: (draft: Draft) => void;
  onError: (error: string | null) => void;
}

function read<Draft>(what: string, text: string): Draft {
  const value: unknown = parse(text);
  if (!isRecord(value)) throw new Error(`A ${what} is a mapping, with keys such as name and trigger.`);
  // The round trip through JSON gives the value as it will be sent, and throws on a circular YAML alias.
  return JSON.parse(JSON.stringify(value)) as Draft;
}

const asTyped = (_key: unknown, value: unknown) => (isUnreadable(value) ? value.$typed : value);

export function YamlView<Draft>({ what, draft, readOnly, error, onChange, onError }: YamlViewProps<Draft>) {
  const [typed, setTyped] = useState<{ text: string; draft: Draft }>();
  // What was typed stays as typed, unless the draft has been replaced from elsewhere.
  const isAsTyped = !!typed && !differences(typed.draft, draft).length;
  const text = isAsTyped ? typed.text : stringify(draft, asTyped, { lineWidth: 0 });
  useEffect(() => {
    if (error && !isAsTyped) onError(null);
  }, [error, isAsTyped, onError]);
  const edit = (text: string) => {
    try {
      const edited = read<Draft>(what, text);
      setTyped({ text, draft: edited });
      onChange(edited);
      onError(null);
    } catch (error) {
      setTyped({ text, draft });
      onError((error as Error).message.replace(/:?\n[^]*/, ''));
    }
  };
  return (
    <Textarea
      aria-label={`The ${what} as YAML`}
      rows={32}
      resize="vertical"
      spellCheck={false}
      readOnly={readOnly}
      error={error}
      description={`The same format as a ${what} in the config file. Comments are not saved.`}
      inputWrapperOrder={['description', 'error', 'input']}
      classNames={{ input: classes.code }}
      value={text}
      onChange={({ target }) => edit(target.value)}
    />
  );
}
