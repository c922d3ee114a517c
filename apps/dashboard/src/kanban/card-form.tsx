import { Button, Checkbox, Group, Modal, NumberInput, Stack, TagsInput, Textarea, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import { getHotkeyHandler, useDisclosure } from '@mantine/hooks';
import { Pencil, Plus } from 'lucide-react';
import type { CardDetailDto, Parallax } from '#sdk';
import { useAction } from '../api/use-action.js';
import { useEditConflict, type StoredCopy } from '../forms/conflict.js';
import { FormScope } from '../forms/form.js';
import { WriteButton, type WriteButtonProps } from '../ui/action-button.js';
import { Notice } from '../ui/notice.js';
import { TermsFields } from '../verification/terms-fields.js';
import { AssigneePicker, ParentsPicker, useCardLabels } from './card-pickers.js';
import { cardParams } from './card-styles.js';
import { toEdit, toNewCard, valuesOf, type CardValues } from './card-values.js';
import { isBeingWorkedOn } from './move.js';

/** Opens the form of `card`, or of a new one. */
export function CardFormButton({ card, ...props }: WriteButtonProps & { card?: CardDetailDto }) {
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <WriteButton icon={card ? Pencil : Plus} onClick={open} {...props}>
        {card ? 'Edit' : 'New card'}
      </WriteButton>
      <Modal
        opened={isOpen}
        onClose={close}
        title={card ? `Edit #${card.number}` : 'New card'}
        size="lg"
        closeOnClickOutside={false}
      >
        <CardForm card={card} onClose={close} />
      </Modal>
    </>
  );
}

function storedCopyOf(opened: CardDetailDto): StoredCopy<CardValues> {
  const reread = async (api: Parallax) => {
    const { card } = await api.getCard({ path: cardParams(opened) });
    return { version: card.version, document: valuesOf(card) };
  };
  return { what: 'this card', version: opened.version, reread };
}

function CardForm({ card, onClose }: { card: CardDetailDto | undefined; onClose: () => void }) {
  const form = useForm({
    initialValues: valuesOf(card),
    validate: {
      title: isNotEmpty('Say what is to be done.'),
      minutes: (minutes) => (minutes > 0 ? null : 'Give it some time.'),
      everyMinutes: (minutes, { isStanding }) => (!isStanding || minutes > 0 ? null : 'Give the time between runs.'),
      maxRuns: (runs, { isStanding }) => (!isStanding || runs > 0 ? null : 'A schedule needs an end.'),
    },
  });
  const conflict = useEditConflict(card && storedCopyOf(card), form.values, form.setValues);
  const { version, document: opened } = conflict.base;
  const save = useAction(
    (api, values: CardValues) =>
      card
        ? conflict.watch(
            api,
            api.editCard({ path: cardParams(card), query: { version }, body: toEdit(opened, values) }),
          )
        : api.createCard({ body: toNewCard(values) }),
    {
      showsError: true,
      onSuccess: onClose,
      done: (saved) => `#${saved.card.number} is ${card ? 'saved' : 'on the board'}.`,
    },
  );
  const submit = form.onSubmit((values) => {
    if (!save.isPending) save.mutate(values);
  });
  const { isStanding, assignee } = form.values;
  return (
    <form onSubmit={submit}>
      <Stack gap="sm">
        {conflict.notice(save.reset)}
        <TextInput label="Title" maxLength={1000} data-autofocus {...form.getInputProps('title')} />
        <Textarea
          label="Description"
          placeholder="Markdown. The agent gets it with the title and the comments."
          autosize
          minRows={4}
          maxRows={14}
          onKeyDown={getHotkeyHandler([['mod+Enter', () => submit()]])}
          {...form.getInputProps('body')}
        />
        <Group gap="sm" align="flex-start">
          <AssigneePicker label="Assignee" flex={1} current={card?.assignee} {...form.getInputProps('assignee')} />
          <NumberInput
            label="Time limit"
            suffix=" min"
            allowNegative={false}
            hideControls
            w={110}
            {...form.getInputProps('minutes')}
          />
        </Group>
        <TagsInput label="Labels" placeholder="Add a label" data={useCardLabels()} {...form.getInputProps('labels')} />
        <ParentsPicker label="Waits for" placeholder="Find a card" card={card} {...form.getInputProps('parents')} />
        <Checkbox
          mt={4}
          label="Standing card"
          description="It runs only on a schedule, and never by being ready."
          {...form.getInputProps('isStanding', { type: 'checkbox' })}
        />
        {isStanding && (
          <Group gap="sm" align="flex-start" grow>
            <NumberInput
              label="Every"
              suffix=" min"
              allowNegative={false}
              hideControls
              {...form.getInputProps('everyMinutes')}
            />
            <NumberInput
              label="Runs in all"
              min={1}
              max={1000}
              allowDecimal={false}
              hideControls
              {...form.getInputProps('maxRuns')}
            />
          </Group>
        )}
        <FormScope
          draft={form.values}
          onChange={(change) => form.setValues(change(form.getValues()))}
          error={conflict.hasConflict ? null : save.error}
        >
          <TermsFields />
        </FormScope>
        {card && isBeingWorkedOn(card) && assignee !== opened.assignee && (
          <Notice tone="attention">Changing the assignee cancels the run in progress.</Notice>
        )}
        <Group gap={8} justify="flex-end" mt={4}>
          <Button variant="default" onClick={onClose}>
            Go back
          </Button>
          <Button type="submit" loading={save.isPending} disabled={conflict.hasConflict}>
            {card ? 'Save' : 'Add card'}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
