import { Field } from '#platform/http';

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

  @Field.string('The GitHub account that it acts as.', { optional: true, maxLength: 100 })
  githubLogin?: string;

  @Field.string("That account's host. Needed only where the organization watches several.", {
    optional: true,
    maxLength: 260,
  })
  githubHost?: string;

  @Field.string('The Linear user that it acts as.', { optional: true, maxLength: 100 })
  linearUserId?: string;

  @Field.string("That user's workspace.", { optional: true, maxLength: 100 })
  linearWorkspaceId?: string;

  @Field.string('Its picture.', { optional: true, maxLength: 2000 })
  avatarUrl?: string;
}
