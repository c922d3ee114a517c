import { useRef, type ComponentProps } from 'react';
import { useWorkflowCatalog } from '../../api/lists.js';
import { CodeField } from '../../forms/fields.js';
import { VariableButtons } from '../../forms/variable-buttons.js';

/** The variables of other steps' results that a step may use, and those of them that are offered first. */
export interface ResultVariables {
  all: string[];
  usual: string[];
}

export function TemplateField({ results, ...props }: ComponentProps<typeof CodeField> & { results: ResultVariables }) {
  const area = useRef<HTMLTextAreaElement>(null);
  const general = useWorkflowCatalog().data?.variables ?? [];
  const usual = ['input', ...results.usual];
  const others = [...results.all, ...general].filter((name) => !usual.includes(name));
  return (
    <div>
      <CodeField ref={area} {...props} />
      <VariableButtons area={area} names={usual} more={others} />
    </div>
  );
}
