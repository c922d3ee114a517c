import {
  defaultFieldResolver,
  type DocumentNode,
  type ExecutionResult,
  executeSync,
  getNamedType,
  getOperationAST,
  getVariableValues,
  type GraphQLFieldResolver,
  parse,
  validate,
} from 'graphql';
import { z } from 'zod';
import { LinearError } from '../linear-error.js';
import { complexity } from './complexity.js';
import { mutations } from './mutations.js';
import type { Nodes } from './nodes.js';
import { type Node, page, type PageArguments } from './paging.js';
import { queries } from './queries.js';
import { schema } from './schema.js';

const GraphqlRequest = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

export interface Operation {
  query: string;
  complexity: number;
  run(nodes: Nodes): ExecutionResult;
}

/** Throws unless the body is a valid operation with valid variables. */
export function prepare(body: unknown): Operation {
  const { data: request } = GraphqlRequest.safeParse(body);
  if (!request) throw refusal('The body must be JSON with a "query".');
  const { query, variables, operationName } = request;
  const document = parseValid(query);
  const operation = getOperationAST(document, operationName);
  if (!operation) throw refusal('The operation to run is missing or ambiguous.');
  const { coerced, errors } = getVariableValues(schema, operation.variableDefinitions ?? [], variables ?? {});
  if (errors) throw refusal(...errors.map(({ message }) => message));

  return {
    query,
    complexity: complexity(document, operation, coerced),
    run: (nodes) =>
      executeSync({
        schema,
        document,
        operationName,
        variableValues: variables,
        rootValue: { ...queries(nodes), ...mutations(nodes) },
        contextValue: nodes,
        fieldResolver,
      }),
  };
}

const fieldResolver: GraphQLFieldResolver<unknown, Nodes, PageArguments> = (source, options, nodes, info) => {
  const value = defaultFieldResolver(source, options, nodes, info);
  if (!getNamedType(info.returnType).name.endsWith('Connection')) return value;
  return page(value as Node[], options, nodes.workspace.clock.milliseconds());
};

function parseValid(query: string): DocumentNode {
  let document: DocumentNode;
  try {
    document = parse(query);
  } catch (error) {
    throw refusal((error as Error).message);
  }
  const errors = validate(schema, document);
  if (errors.length > 0) throw refusal(...errors.map(({ message }) => message));
  return document;
}

function refusal(...messages: string[]): LinearError {
  return new LinearError('graphql error', messages.join('\n'));
}
