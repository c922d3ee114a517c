// The filter inputs. Their names matter, because a query declares its variables with them.

const each = (names: string, type: string): string => names.replaceAll(/\w+/g, `$&: ${type}`);
const equality = (type: string): string => `${each('eq neq', type)} ${each('in nin', `[${type}!]`)}`;
const ordering = (type: string): string => `${equality(type)} ${each('lt lte gt gte', type)}`;

const TEXT = `${equality('String')} eqIgnoreCase: String`;
const DATED = 'createdAt: DateComparator updatedAt: DateComparator';
const NAMED = `id: IDComparator ${DATED} name: StringComparator`;

const USER = `${NAMED} ${each('displayName email', 'StringComparator')} ${each('active app isMe', 'BooleanComparator')}`;
const TEAM = `${NAMED} key: StringComparator parent: NullableTeamFilter`;
const LABEL = `${NAMED} isGroup: BooleanComparator parent: IssueLabelFilter team: NullableTeamFilter`;
const COMMENT = `id: IDComparator ${DATED} body: StringComparator issue: NullableIssueFilter user: UserFilter`;
const ISSUE = `
  id: IssueIDComparator ${DATED} archivedAt: NullableDateComparator number: NumberComparator
  title: StringComparator description: NullableStringComparator
  team: TeamFilter state: WorkflowStateFilter project: NullableProjectFilter
  labels: IssueLabelCollectionFilter comments: CommentCollectionFilter
  ${each('assignee delegate creator', 'NullableUserFilter')}`;

const filter = (name: string, fields: string): string => `input ${name} { ${fields} ${each('and or', `[${name}!]`)} }`;
const nullable = (name: string, fields: string): string => filter(`Nullable${name}`, `${fields} null: Boolean`);
const collection = (entity: string, fields: string): string =>
  filter(`${entity}CollectionFilter`, `${fields} ${each('some every', `${entity}Filter`)} length: NumberComparator`);

export const FILTER_TYPES = `
  input IDComparator { ${equality('ID')} }
  input IssueIDComparator { ${equality('ID')} }
  input BooleanComparator { eq: Boolean neq: Boolean }
  input NumberComparator { ${ordering('Float')} }
  input DateComparator { ${ordering('DateTimeOrDuration')} }
  input NullableDateComparator { ${ordering('DateTimeOrDuration')} null: Boolean }
  input StringComparator { ${TEXT} }
  input NullableStringComparator { ${TEXT} null: Boolean }

  ${filter('UserFilter', USER)} ${nullable('UserFilter', USER)}
  ${filter('TeamFilter', TEAM)} ${nullable('TeamFilter', TEAM)}
  ${filter('IssueFilter', ISSUE)} ${nullable('IssueFilter', ISSUE)}
  ${filter('IssueLabelFilter', LABEL)} ${collection('IssueLabel', `${LABEL} null: Boolean`)}
  ${filter('CommentFilter', COMMENT)} ${collection('Comment', COMMENT)}
  ${filter('WorkflowStateFilter', `${NAMED} type: StringComparator position: NumberComparator team: TeamFilter`)}
  ${nullable('ProjectFilter', 'id: IDComparator name: StringComparator')}
`;
