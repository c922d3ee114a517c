import { Kind, valueFromASTUntyped, type DocumentNode, type SelectionSetNode } from 'graphql';

/**
 * GitHub's documented formula. Each list takes one request for every parent that it could have, whatever it really holds.
 * A hundred requests make a point, rounded, and no operation costs less than one.
 */
export function pointsOf(document: DocumentNode, root: SelectionSetNode, variables: Record<string, unknown>): number {
  const fragments = document.definitions.filter((definition) => definition.kind === Kind.FRAGMENT_DEFINITION);

  function requestsIn(selectionSet: SelectionSetNode | undefined): number {
    const counts = (selectionSet?.selections ?? []).map((selection) => {
      if (selection.kind === Kind.FRAGMENT_SPREAD)
        return requestsIn(fragments.find(({ name }) => name.value === selection.name.value)?.selectionSet);
      const within = requestsIn(selection.selectionSet);
      if (selection.kind === Kind.INLINE_FRAGMENT) return within;
      const size = selection.arguments?.find(({ name }) => name.value === 'first' || name.value === 'last');
      return size ? 1 + Number(valueFromASTUntyped(size.value, variables)) * within : within;
    });
    return counts.reduce((sum, count) => sum + count, 0);
  }

  return Math.max(1, Math.round(requestsIn(root) / 100));
}
