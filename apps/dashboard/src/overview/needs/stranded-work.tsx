import { DropAllButton } from '../../queue/request-actions.js';
import { plural } from '../../ui/format.js';
import { TextLink } from '../../ui/links.js';
import { REQUEST_STATUS } from '../../ui/statuses.js';
import type { Need, ReadNeeds } from './need.js';

/** Work that cannot go on until a project, route, agent or workflow is put back. */
export const strandedWork: ReadNeeds = async (api) => {
  const { requests, parked, withoutAgent } = await api.listQueue({ query: { status: 'parked', limit: 1 } });
  const [first] = requests;
  const needs: Need[] = [];
  if (first) {
    needs.push({
      key: 'parked',
      look: REQUEST_STATUS.parked,
      title: <TextLink to="/queue?status=parked">{plural(parked, 'parked request')}</TextLink>,
      detail: `“${first.title}” is parked because ${first.reason}.`,
      actions: <DropAllButton status="parked" size="xs" />,
    });
  }
  if (withoutAgent) {
    needs.push({
      key: 'without agent',
      look: { ...REQUEST_STATUS.waiting, tone: 'attention' },
      title: <TextLink to="/queue?status=waiting">{plural(withoutAgent, 'request')} for a missing agent</TextLink>,
      detail: "Put the agent or workflow back, or mend the route's target.",
    });
  }
  return needs;
};
