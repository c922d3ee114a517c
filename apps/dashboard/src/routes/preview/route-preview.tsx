import { Stack } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { CircleCheck, CircleMinus, CircleX, ScanSearch } from 'lucide-react';
import { useState } from 'react';
import type { ItemSummaryDto, RoutePreviewResultDto, TrialDto } from '#sdk';
import { nameOfActor } from '#wording';
import { TYPING_PAUSE_MS } from '../../forms/editor-page.js';
import { ProblemList } from '../../forms/form.js';
import { shortRef } from '../../ui/format.js';
import { Notice } from '../../ui/notice.js';
import { Panel, Section } from '../../ui/page.js';
import { Picker } from '../../ui/picker.js';
import { Empty, Loaded } from '../../ui/states.js';
import { Status, type StatusStyle } from '../../ui/status.js';
import { Caption, Verbatim } from '../../ui/text.js';
import { RelativeTime } from '../../ui/time.js';
import classes from './preview.module.css';
import { useItems, type Preview } from './use-preview.js';

const MATCHES: StatusStyle = { label: 'Matches this item', tone: 'good', icon: CircleCheck };
const MISSES: StatusStyle = { label: 'Does not match this item', tone: 'quiet', icon: CircleMinus };
const HOLDS: StatusStyle = { label: 'Holds', tone: 'good', icon: CircleCheck };
const FAILS: StatusStyle = { label: 'Fails', tone: 'bad', icon: CircleX };

const nameOf = ({ ref, title }: ItemSummaryDto) => `${shortRef(ref)} ${title}`;

function ItemPicker({ preview: { source, choose }, item }: { preview: Preview; item: ItemSummaryDto }) {
  const [typed, setTyped] = useState<string>();
  const [search] = useDebouncedValue(typed ?? '', TYPING_PAUSE_MS);
  const found = useItems(source, search);
  const items = found.data?.items ?? [];
  return (
    <Picker
      aria-label="Item to try it on"
      options={items.map((each) => ({ value: each.ref, label: nameOf(each), aliases: [shortRef(each.ref), each.ref] }))}
      isSearching={search !== (typed ?? '') || found.isLoading}
      text={typed ?? nameOf(item)}
      isUnpicked={typed !== undefined}
      description={typed !== undefined && `The preview is still of ${nameOf(item)}.`}
      inputWrapperOrder={['input', 'description']}
      onText={setTyped}
      onPick={(ref) => {
        choose(items.find((each) => each.ref === ref) ?? item);
        setTyped(undefined);
      }}
    />
  );
}

function Trial({ trial: { matched, verdicts, prompt, event } }: { trial: TrialDto }) {
  return (
    <>
      <div role="status" className={classes.verdict}>
        <Status status={matched ? MATCHES : MISSES} />
      </div>
      <ul className={classes.verdicts}>
        {verdicts.map(({ clause, expected, actual, passed }) => (
          <li key={clause + expected}>
            <Status iconOnly status={passed ? HOLDS : FAILS} />
            <span>
              <code>{clause}</code> wants {expected}
              {!passed && <>; found {actual}</>}
            </span>
          </li>
        ))}
      </ul>
      {event && (
        <Caption>
          With what {nameOfActor(event.actor)} did <RelativeTime at={event.createdAt} />.
        </Caption>
      )}
      <div className={classes.prompt} role="region" aria-label="The prompt for this item" tabIndex={0}>
        <Verbatim>{prompt ?? 'The prompt would be too long to send.'}</Verbatim>
      </div>
    </>
  );
}

function Result({ result: { problems, warnings, trial } }: { result: RoutePreviewResultDto }) {
  if (problems.length) {
    return (
      <Notice title="Before it can be tried or saved">
        <ProblemList problems={problems} />
      </Notice>
    );
  }
  return (
    <>
      {warnings.length > 0 && (
        <Notice tone="attention">
          <ProblemList problems={warnings} />
        </Notice>
      )}
      {trial ? (
        <Trial trial={trial} />
      ) : (
        <Empty icon={ScanSearch} title="No item to try it on" description="The project has none of this kind stored." />
      )}
    </>
  );
}

export function RoutePreview({ preview }: { preview: Preview }) {
  return (
    <Section title="Preview" description="On a real item, as you type. Nothing runs.">
      <Panel padded>
        <Stack gap={10}>
          {preview.item && <ItemPicker preview={preview} item={preview.item} />}
          <Loaded query={preview.query}>{(result) => <Result result={result} />}</Loaded>
        </Stack>
      </Panel>
    </Section>
  );
}
