import type { WorkflowRunDto } from '#sdk';
import { pathTo, TextLink } from '../../ui/links.js';
import { Dim } from '../../ui/text.js';

export function WorkflowRunTitle({ run }: { run: Pick<WorkflowRunDto, 'id' | 'title' | 'ref'> }) {
  return (
    <>
      <TextLink to={pathTo.workflowRun(run.id)} strong>
        {run.title}
      </TextLink>
      {run.ref && <Dim>&ensp;{run.ref}</Dim>}
    </>
  );
}
