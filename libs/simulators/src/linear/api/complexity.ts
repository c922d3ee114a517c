import {
  type DocumentNode,
  type FieldNode,
  getArgumentValues,
  getNamedType,
  type GraphQLObjectType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
  type SelectionSetNode,
} from 'graphql';
import { DEFAULT_PAGE_SIZE, type PageArguments } from './paging.js';
import { schema } from './schema.js';

export const MAX_COMPLEXITY = 10_000;

/** A scalar costs 0.1 and an object 1; a connection multiplies its children by the page size, whatever it holds. */
export function complexity(
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Record<string, unknown>,
): number {
  const fragments = document.definitions.filter((definition) => definition.kind === Kind.FRAGMENT_DEFINITION);

  // Counted in tenths, which add up exactly.
  function selectionCost(type: GraphQLObjectType, selectionSet?: SelectionSetNode): number {
    const costs = (selectionSet?.selections ?? []).map((selection) => {
      if (selection.kind === Kind.FIELD) return fieldCost(type, selection);
      if (selection.kind === Kind.INLINE_FRAGMENT) return selectionCost(type, selection.selectionSet);
      return selectionCost(type, fragments.find(({ name }) => name.value === selection.name.value)?.selectionSet);
    });
    return costs.reduce((sum, cost) => sum + cost, 0);
  }

  function fieldCost(parent: GraphQLObjectType, node: FieldNode): number {
    const field = parent.getFields()[node.name.value];
    const type = getNamedType(field?.type);
    if (!field || !isObjectType(type)) return 1;
    const children = selectionCost(type, node.selectionSet);
    if (!type.name.endsWith('Connection')) return 10 + children;
    const { first } = getArgumentValues(field, node, variables) as PageArguments;
    return children * Math.max(first ?? DEFAULT_PAGE_SIZE, 0);
  }

  const root = schema.getRootType(operation.operation);
  return root ? Math.ceil(selectionCost(root, operation.selectionSet) / 10) : 0;
}
