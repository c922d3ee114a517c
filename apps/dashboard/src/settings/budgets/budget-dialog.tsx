import type { ReactNode } from 'react';
import type { BudgetsInput, Parallax } from '#sdk';
import { FormDialog } from '../../forms/form-dialog.js';

interface BudgetDialogProps {
  title: string;
  budgets: BudgetsInput;
  version: number;
  onClose: () => void;
  children: ReactNode;
}

async function reread(api: Parallax): Promise<{ version: number; document: BudgetsInput }> {
  const { version, budgets } = await api.getBudgets();
  return { version, document: budgets };
}

export function BudgetDialog({ title, budgets, version, onClose, children }: BudgetDialogProps) {
  return (
    <FormDialog
      title={title}
      verb="Save"
      done="Budgets saved"
      initial={budgets}
      stored={{ what: 'the budgets', version, reread }}
      submit={(api, body, version) => api.saveBudgets({ body, query: { version } })}
      onClose={onClose}
    >
      {children}
    </FormDialog>
  );
}
