import { Pencil } from 'lucide-react';
import { useState } from 'react';
import type { BudgetsDto } from '#sdk';
import { counted } from '#wording';
import { NumberField } from '../../forms/fields.js';
import { FieldRow } from '../../forms/layout.js';
import { WriteButton } from '../../ui/action-button.js';
import { Fact, Facts } from '../../ui/facts.js';
import { Panel, Section } from '../../ui/page.js';
import { BudgetDialog } from './budget-dialog.js';

export function LoopLimits({ budgets, version, managedBy }: BudgetsDto) {
  const [isEditing, setEditing] = useState(false);
  const edit = managedBy !== 'config' && (
    <WriteButton icon={Pencil} aria-label="Edit the loop limits" onClick={() => setEditing(true)}>
      Edit
    </WriteButton>
  );
  return (
    <Section title="Loop limits" description="They stop agents from starting each other without end." actions={edit}>
      <Panel padded>
        <Facts>
          <Fact name="In a chain">{counted(budgets.chainDepth, 'run')} may follow from one action of a person</Fact>
          <Fact name="On one item">{counted(budgets.itemRunsPerHour, 'run')} an hour</Fact>
        </Facts>
      </Panel>
      {isEditing && (
        <BudgetDialog title="Loop limits" budgets={budgets} version={version} onClose={() => setEditing(false)}>
          <FieldRow>
            <NumberField path="chainDepth" label="Runs in a chain" placeholder="5" />
            <NumberField path="itemRunsPerHour" label="Runs on one item in an hour" placeholder="10" />
          </FieldRow>
        </BudgetDialog>
      )}
    </Section>
  );
}
