import { z } from 'zod';
import { ApiError, notFound } from '../api-error.js';
import { labelView } from '../views.js';
import type { Call, Reply, Routes } from './call.js';
import { offsetPage } from './paging.js';

export const LabelNames = z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]));
const LabelsBody = z.union([LabelNames, z.object({ labels: LabelNames }).transform(({ labels }) => labels)]);
const NewLabel = z.object({ name: z.string(), color: z.string().optional(), description: z.string().nullish() });

export const labelRoutes: Routes = {
  'get /labels': (call) => offsetPage(call, call.repo.labels, ({ name }) => labelView(call.repo, name)),
  'post /labels': createLabel,
  'get /labels/:name': getLabel,
  'post /issues/:number/labels': changeLabels((call) => addLabels(call, call.body(LabelsBody))),
  'delete /issues/:number/labels/:name': changeLabels(removeLabel),
};

export function replaceLabels(call: Call, names: string[]): void {
  const { item } = call;
  const kept = addLabels(call, names);
  for (const name of item.labels) if (!kept.includes(name)) item.removeLabel(name, call.by);
}

function createLabel(call: Call): Reply {
  call.require('write');
  const { name, color, description } = call.body(NewLabel);
  call.repo.labelSet.create(name, color, description);
  return { status: 201, body: labelView(call.repo, name) };
}

function getLabel(call: Call): Reply {
  const label = call.repo.labelSet.find(call.param('name'));
  if (!label) throw notFound();
  return { body: labelView(call.repo, label.name) };
}

/** Each change answers with the labels that the item then carries. */
function changeLabels(change: (call: Call) => unknown) {
  return (call: Call): Reply => {
    const { item, repo } = call;
    call.require('triage');
    change(call);
    return { body: item.labels.map((name) => labelView(repo, name)) };
  };
}

/** One bad name leaves the item untouched. Returns the stored spellings. */
function addLabels({ repo, item, by }: Call, names: string[]): string[] {
  const stored = names.map((name) => repo.labelSet.ensure(name).name);
  for (const name of stored) item.addLabel(name, by);
  return stored;
}

function removeLabel(call: Call): void {
  if (!call.item.removeLabel(call.param('name'), call.by)) throw new ApiError(404, 'Label does not exist');
}
