import { Document, Scalar, visit } from 'yaml';
import { escapeVariables } from '#platform/config';
import { printable } from '#rules';
import type { Session } from '../client/session.js';

/** YAML that reads back as `value`, also after `Output` has escaped its control characters. */
export function toYaml(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      // Only inside double quotes is such an escape read as the character again.
      if (typeof node.value === 'string' && printable(node.value) !== node.value) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

export async function exportRoutes({ api, out }: Session): Promise<void> {
  const routes = (await api.listRoutes()).routes.map(({ managedBy, ...definition }) => definition);
  const workflows = (await api.listWorkflows()).workflows.map(({ definition }) => definition);
  const config: unknown = JSON.parse(
    JSON.stringify({ routes, ...(workflows.length && { workflows }) }),
    (_key, value: unknown) => (typeof value === 'string' ? escapeVariables(value) : value),
  );
  out.result(config, () => toYaml(config));
}
