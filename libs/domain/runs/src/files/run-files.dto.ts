import { IsBase64 } from 'class-validator';
import { RunnerIdentityDto } from '#domain/fleet';
import { Field } from '#platform/http';
import { FILE_ID, FILE_PART_BYTES, MOST_KEPT_BYTES } from '#rules';

export class FilePartDto extends RunnerIdentityDto {
  @Field.string("The file's id, which the run's result will name.", { pattern: FILE_ID })
  fileId!: string;

  @Field.integer('Its place in the file, from 0.', { minimum: 0, maximum: MOST_KEPT_BYTES / FILE_PART_BYTES - 1 })
  part!: number;

  @Field.string(`In base64. Each part but the last has ${FILE_PART_BYTES} bytes.`, {
    maxLength: Math.ceil(FILE_PART_BYTES / 3) * 4,
  })
  @IsBase64()
  data!: string;
}
