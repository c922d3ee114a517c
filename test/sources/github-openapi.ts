import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv } from 'ajv';

/** Stands in for `fetch`, and keeps each exchange with a REST API. */
export function recorder() {
  const exchanges = [];
  async function send(url, init) {
    const response = await fetch(url, init);
    const { pathname, searchParams } = new URL(url);
    if (!/\/graphql$|^\/storage\//.test(pathname)) {
      const answer = await response.clone().text();
      exchanges.push({
        method: init.method.toLowerCase(),
        path: pathname.replace(/^\/api\/v3/, '').replace(/^\/repositories\/\d+/, '/repos/owner/repo'),
        query: Object.fromEntries(searchParams),
        body: init.body && JSON.parse(init.body),
        status: response.status,
        answer: response.ok && answer ? JSON.parse(answer) : undefined,
      });
    }
    return response;
  }
  return { exchanges, send };
}

/** Judges GraphQL documents by GitHub's published schema. */
export function problemsInQueries(queries: string[]): string[] {
  const { buildClientSchema, parse, validate } = createRequire(import.meta.url)('graphql');
  const schema = buildClientSchema(
    JSON.parse(readFileSync('node_modules/@octokit/graphql-schema/schema.json', 'utf8')),
  );
  return [...new Set(queries)].flatMap((query) => validate(schema, parse(query)).map(({ message }) => message));
}

/** The values of these parameters may hold slashes. */
const WITH_SLASHES = /^\{(ref|branch|basehead)\}$/;

/** Judges exchanges by GitHub's published OpenAPI description. */
export class GithubDescription {
  constructor(file: string) {
    this.document = JSON.parse(readFileSync(file, 'utf8'));
    this.ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
    this.validators = new Map();
    const patternOf = (part) => (WITH_SLASHES.test(part) ? '.+' : part.replace(/\{\w+\}/g, '[^/]+'));
    // The longest template wins, so that `commits/{ref}/status` is not taken for `commits/{ref}`.
    this.templates = Object.keys(this.document.paths)
      .sort((a, b) => b.split('/').length - a.split('/').length)
      .map((template) => [template, new RegExp(`^${template.split('/').map(patternOf).join('/')}$`)]);
  }

  /** A request must be valid. An answer may leave fields out, but each that it has must be described and of the right type. */
  problemsIn({ method, path, query, body, status, answer }): string[] {
    const { paths } = this.document;
    const [template] = this.templates.find(([name, pattern]) => paths[name][method] && pattern.test(path)) ?? [];
    if (!template) return [`${method} ${path} is not described`];
    const operation = paths[template][method];
    const problems = operation.deprecated ? ['is deprecated'] : [];

    const parameters = (operation.parameters ?? []).map((parameter) => this.resolved(parameter));
    for (const [name, value] of Object.entries(query)) {
      const { schema } = parameters.find((parameter) => parameter.in === 'query' && parameter.name === name) ?? {};
      if (!schema) problems.push(`has no parameter ${name}`);
      else problems.push(...this.check(name, schema, schema.type === 'integer' ? Number(value) : value, true));
    }
    // An empty body is how a permission is tried, and is meant to be refused.
    if (body && Object.keys(body).length)
      problems.push(...this.check('request', operation.requestBody?.content['application/json'].schema, body, true));
    if (status < 400 && status !== 304) {
      const response = operation.responses[status];
      if (!response) problems.push(`never answers ${status}`);
      else if (answer)
        problems.push(
          ...this.check('answer', this.resolved(response).content?.['application/json'].schema, answer, false),
        );
    }
    return problems.map((problem) => `${method} ${template}: ${problem}`);
  }

  check(what, schema, value, isWhole): string[] {
    if (!schema) return [`takes or gives no ${what}`];
    if (!this.validators.has(schema)) this.validators.set(schema, this.ajv.compile(this.closed(schema, isWhole)));
    const validate = this.validators.get(schema);
    if (validate(value)) return [];
    return [
      `${what} ${validate.errors.map(({ instancePath, message, params }) => `${instancePath} ${message} ${JSON.stringify(params)}`).at(0)}`,
    ];
  }

  resolved(node) {
    return node.$ref
      ? node.$ref
          .split('/')
          .slice(1)
          .reduce((parent, key) => parent[key], this.document)
      : node;
  }

  /** A plain JSON Schema that allows no undescribed field. */
  closed(node, isWhole) {
    const {
      type,
      nullable,
      enum: values,
      required,
      properties,
      items,
      allOf,
      oneOf,
      anyOf = oneOf,
    } = this.resolved(node);
    const close = (child) => this.closed(child, isWhole);
    if (allOf) {
      const parts = allOf.map((part) => this.resolved(part).properties);
      return close({ type: 'object', properties: Object.assign({}, ...parts) });
    }
    const schema = {
      type,
      enum: values,
      required: isWhole ? required : undefined,
      items: items && close(items),
      anyOf: anyOf?.map(close),
      properties:
        properties && Object.fromEntries(Object.entries(properties).map(([name, child]) => [name, close(child)])),
      additionalProperties: properties ? false : undefined,
    };
    return nullable ? { if: { type: 'null' }, else: schema } : schema;
  }
}
