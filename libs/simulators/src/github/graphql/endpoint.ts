import {
  defaultFieldResolver,
  executeSync,
  getNamedType,
  getOperationAST,
  GraphQLError,
  parse,
  validate,
  type DocumentNode,
  type GraphQLFieldResolver,
} from 'graphql';
import { z } from 'zod';
import { ApiError } from '../api-error.js';
import type { RateLimits } from '../rate-limits.js';
import type { Call, Reply } from '../routes/call.js';
import { pointsOf } from './cost.js';
import { mutations } from './mutations.js';
import { Nodes } from './nodes.js';
import { simulatedSchema } from './schema.js';

const Request = z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).nullish() });

const ERROR_TYPES: Record<number, string> = { 403: 'FORBIDDEN', 404: 'NOT_FOUND', 422: 'UNPROCESSABLE' };
const LARGEST_PAGE = 100;

/** Every failure of an operation comes with a 200. */
export function answerGraphql(call: Call, points: RateLimits): Reply {
  const { account } = call;
  const { query, variables } = call.body(Request);
  const reply = (body: object) => ({ body, headers: points.headers(account) });
  if (points.isExhausted(account))
    return reply({ errors: [{ type: 'RATE_LIMITED', message: `API rate limit exceeded for user ID ${account.id}.` }] });

  const document = parseValid(query);
  const operation = Array.isArray(document) ? undefined : getOperationAST(document);
  if (Array.isArray(document) || !operation) {
    const messages = Array.isArray(document) ? document : ['An operation name is required.'];
    return reply({ errors: messages.map((message) => ({ message, extensions: { code: 'invalidQuery' } })) });
  }
  points.charge(account, pointsOf(document, operation.selectionSet, variables ?? {}));

  const nodes = new Nodes(call);
  const { data, errors } = executeSync({
    schema: simulatedSchema(),
    document,
    variableValues: variables,
    rootValue: { ...nodes.root(), ...mutations(call, nodes) },
    fieldResolver,
  });
  const typeOf = (cause: unknown) => (cause instanceof ApiError ? ERROR_TYPES[cause.status] : undefined);
  return reply({
    data,
    errors: errors?.map(({ message, path, originalError }) => ({ type: typeOf(originalError), path, message })),
  });
}

/** Returns the problems, if there are any. */
function parseValid(query: string): DocumentNode | string[] {
  try {
    const document = parse(query);
    const problems = validate(simulatedSchema(), document).map(({ message }) => message);
    return problems.length ? problems : document;
  } catch (error) {
    if (error instanceof GraphQLError) return [error.message];
    throw error;
  }
}

/** A node gives a list whole, and it is paged here. */
const fieldResolver: GraphQLFieldResolver<unknown, unknown, { first?: number; last?: number; after?: string }> = (
  source,
  options,
  context,
  info,
) => {
  const value = defaultFieldResolver(source, options, context, info);
  if (!getNamedType(info.returnType).name.endsWith('Connection')) return value;
  const size = options.first ?? options.last ?? 0;
  if (size < 1 || size > LARGEST_PAGE)
    throw new ApiError(422, `You must provide a "first" or "last" from 1 to ${LARGEST_PAGE} for "${info.fieldName}".`);
  if (!Array.isArray(value)) return value;
  const start = options.first ? Number(options.after ?? 0) : Math.max(value.length - size, 0);
  const end = Math.min(start + size, value.length);
  return {
    nodes: value.slice(start, end),
    totalCount: value.length,
    pageInfo: { hasNextPage: end < value.length, endCursor: String(end) },
  };
};
