import { Field, PageDto } from '#platform/http';
import { KeyDto, MintedKeyDto } from '../keys/key.dto.js';

export class OrganizationCreateDto {
  @Field.string('A name for people.', { minLength: 1, maxLength: 200 })
  name!: string;
}

export class OrganizationDto {
  @Field.string('Its id.')
  id!: string;

  @Field.string('Its name.')
  name!: string;

  @Field.boolean('True for the first organization, which runs the server.')
  isOperator!: boolean;

  @Field.time('When it was made.')
  createdAt!: Date;
}

export class OrganizationListDto extends PageDto {
  @Field.objects('Oldest first.', OrganizationDto)
  organizations!: OrganizationDto[];
}

export class NewOrganizationDto {
  @Field.object('The organization.', OrganizationDto)
  org!: OrganizationDto;

  @Field.object('Its first admin key.', MintedKeyDto)
  userKey!: MintedKeyDto;

  @Field.object('Its first runner key.', MintedKeyDto)
  runnerKey!: MintedKeyDto;
}

export class MeDto {
  @Field.object("The key's organization.", OrganizationDto)
  org!: OrganizationDto;

  @Field.object('The key that made this request.', KeyDto)
  key!: KeyDto;
}
