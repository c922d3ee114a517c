import { Text } from '@mantine/core';
import { ParallaxError, type CardDto, type Parallax } from '#sdk';
import { TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { cardPath } from './looks.js';

export function OverrideDialog({ card, onClose }: { card: CardDto; onClose: () => void }) {
  const override = async (api: Parallax, { overrideReason }: { overrideReason?: string }) => {
    const missing = [{ path: 'overrideReason', message: 'Say why it is done all the same.' }];
    if (!overrideReason?.trim()) throw new ParallaxError('It needs a reason.', undefined, 'invalid_request', missing);
    return api.moveCard({ path: cardPath(card), body: { column: 'done', overrideReason } });
  };
  return (
    <FormDialog
      title="Call it done without evidence?"
      verb="Override"
      danger
      initial={{}}
      submit={override}
      done={`#${card.number} is in Done.`}
      onClose={onClose}
    >
      <Text style={{ overflowWrap: 'anywhere' }}>
        “{card.title}”{' '}
        {card.verdict === 'failed'
          ? 'has checks, and its last run failed them'
          : 'has not passed all the checks that it was given'}
        . Calling it done also starts the cards that wait for it.
      </Text>
      <TextField path="overrideReason" label="Reason" hint="It is recorded on the card, with your name." />
    </FormDialog>
  );
}
