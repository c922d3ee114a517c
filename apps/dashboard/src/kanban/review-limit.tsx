import { useDisclosure } from '@mantine/hooks';
import type { Parallax, SavedBoardSettingsDto } from '#sdk';
import { NumberField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { WriteButton } from '../ui/action-button.js';

const draftOf = ({ reviewLimit }: SavedBoardSettingsDto) => ({ reviewLimit: reviewLimit ?? undefined });

async function reread(api: Parallax) {
  const board = await api.getBoard({ query: { limit: 1 } });
  return { version: board.version, document: draftOf(board) };
}

export function ReviewLimitButton({ settings }: { settings: SavedBoardSettingsDto }) {
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <WriteButton onClick={open}>Review limit{settings.reviewLimit && `: ${settings.reviewLimit}`}</WriteButton>
      {isOpen && (
        <FormDialog
          title="Limit the cards in review"
          verb="Save"
          initial={draftOf(settings)}
          stored={{ what: 'the limit', version: settings.version, reread }}
          submit={(api, draft, version) =>
            api.saveBoard({ body: { reviewLimit: draft.reviewLimit ?? null }, query: { version } })
          }
          done={({ reviewLimit }) => (reviewLimit ? `Review is limited to ${reviewLimit}.` : 'Review has no limit.')}
          onClose={close}
        >
          <NumberField
            path="reviewLimit"
            label="Most cards"
            hint="No card starts while this many are in review or being worked on. Leave it empty for no limit."
            placeholder="No limit"
          />
        </FormDialog>
      )}
    </>
  );
}
