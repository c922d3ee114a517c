import { ArrayMaxSize } from 'class-validator';
import { Field } from '#platform/http';
import { ACCOUNT_SOURCES, MOST_ACCOUNTS } from '#rules';

export class AccountDto {
  @Field.string('The source that it is on.', { minLength: 1, maxLength: 50 })
  provider!: string;

  @Field.string('Its server or workspace, if that is stated.', { optional: true, nullable: true, maxLength: 260 })
  host?: string | null;

  @Field.string('Its login, or its id where the source has no logins.', { minLength: 1, maxLength: 100 })
  id!: string;
}

/** Gives a DTO each source's own two fields for an account. */
export function declareAccountFields(
  { prototype }: { prototype: object },
  presence: { optional?: boolean; nullable?: boolean },
) {
  for (const {
    account: { id, host },
  } of ACCOUNT_SOURCES) {
    Field.string(`The ${id.label} that it acts as.`, { ...presence, maxLength: 100 })(prototype, id.name);
    Field.string(`That account's ${host.label}.`, { ...presence, maxLength: 260 })(prototype, host.name);
  }
}

/** What the server learns of an agent: names and capabilities, never addresses, keys or commands. */
export class AgentOfferDto {
  @Field.string('The name that routes target.', { minLength: 1, maxLength: 100 })
  profile!: string;

  @Field.string('How the runner drives it, such as `hermes` or `command`.', { minLength: 1, maxLength: 50 })
  executor!: string;

  @Field.integer('How many runs it takes at once. Always 1 for Hermes.', { minimum: 1, maximum: 64 })
  concurrency!: number;

  @Field.boolean('A disabled agent is listed but gets no runs.')
  enabled!: boolean;

  @Field.string('A name for people.', { optional: true, maxLength: 200 })
  displayName?: string;

  @Field.string('Fills `{{agent.role}}`.', { optional: true, maxLength: 1000 })
  role?: string;

  @Field.objects('The accounts that it acts as.', AccountDto, { optional: true })
  @ArrayMaxSize(MOST_ACCOUNTS + ACCOUNT_SOURCES.length)
  accounts?: AccountDto[];

  @Field.string('Its picture.', { optional: true, maxLength: 2000 })
  avatarUrl?: string;
}
declareAccountFields(AgentOfferDto, { optional: true });
