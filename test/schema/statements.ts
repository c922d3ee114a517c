// Works out the text of the server's raw statements from its source, by following constants, functions and conditions.
// Whatever it cannot follow becomes a parameter.
import { lastNameOf, nodesIn, placeOf, ts } from './source-files.js';

const PARAMETER = '\0';

const isStatement = (node) =>
  ts.isTaggedTemplateExpression(node) &&
  ts.isPropertyAccessExpression(node.tag) &&
  ['sql', 'one', 'write'].includes(lastNameOf(node.tag));

const declarationsIn = (statements) =>
  statements.flatMap((statement) =>
    ts.isVariableStatement(statement) ? statement.declarationList.declarations : statement,
  );

const isExported = (node) => ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Export;

class Expander {
  /** `branch` says which side of every condition to take. */
  constructor(exported, branch) {
    Object.assign(this, { exported, branch });
  }

  /** `given` maps the parameters of the functions being followed to their SQL, or to undefined for a plain value. */
  template({ template }, given) {
    const spans = template.templateSpans ?? [];
    const rest = spans.map(({ expression, literal }) => (this.sqlOf(expression, given) ?? PARAMETER) + literal.text);
    return (template.head ?? template).text + rest.join('');
  }

  /** Undefined for a plain value. */
  sqlOf(node, given) {
    if (!node) return undefined;
    if (ts.isTaggedTemplateExpression(node)) return isStatement(node) ? undefined : this.template(node, given);
    if (ts.isParenthesizedExpression(node)) return this.sqlOf(node.expression, given);
    if (ts.isConditionalExpression(node)) return this.sqlOf(node[this.branch], given);
    if (ts.isBinaryExpression(node)) return this.sqlOf(node.left, given) ?? this.sqlOf(node.right, given);
    if (ts.isCallExpression(node)) return this.resultOf(this.declarationOf(node.expression), node.arguments, given);
    const declaration = this.declarationOf(node);
    if (!declaration) return undefined;
    if (ts.isGetAccessor(declaration)) return this.resultOf(declaration, [], given);
    if (given.has(declaration)) return given.get(declaration);
    return this.sqlOf(declaration.initializer, given);
  }

  resultOf(declaration, values, given) {
    const called = declaration?.initializer ?? declaration;
    if (!called?.body || !called.getText().includes('sql`')) return undefined;
    const bound = new Map(given);
    values.forEach((value, index) => bound.set(called.parameters[index], this.sqlOf(value, given)));
    const result = ts.isBlock(called.body) ? called.body.statements.at(-1).expression : called.body;
    return this.sqlOf(result, bound);
  }

  declarationOf(node) {
    const isMember = ts.isPropertyAccessExpression(node) && node.expression.kind === ts.SyntaxKind.ThisKeyword;
    if (!isMember && !ts.isIdentifier(node)) return undefined;
    const name = lastNameOf(node);
    for (let scope = node.parent; scope; scope = scope.parent) {
      const declared = isMember
        ? scope.members
        : (scope.parameters ?? (scope.statements && declarationsIn(scope.statements)));
      const found = declared?.find((declaration) => declaration.name?.text === name);
      if (found) return found;
      const names = (declared ?? []).flatMap(({ name }) => name?.elements ?? []);
      if (names.some((element) => element.name?.text === name)) return undefined;
    }
    return isMember ? undefined : this.exported.get(name);
  }
}

/** Each statement with the texts that it takes when all its conditions hold, and when none does. */
export function statementsIn(files) {
  const declarations = files.flatMap(({ statements }) => declarationsIn(statements)).filter(isExported);
  const exported = new Map(declarations.map((declaration) => [declaration.name?.text, declaration]));
  const expanders = ['whenTrue', 'whenFalse'].map((branch) => new Expander(exported, branch));
  const textOf = (node, expander) => {
    let count = 0;
    return expander.template(node, new Map()).replaceAll(PARAMETER, () => `$${++count}`);
  };
  return files
    .flatMap((file) => nodesIn(file, isStatement))
    .map((node) => ({
      place: placeOf(node),
      texts: [...new Set(expanders.map((expander) => textOf(node, expander)))],
    }));
}
