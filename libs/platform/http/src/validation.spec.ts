import { Field } from './field.js';
import { OftenRepeated, validationPipe } from './validation.js';

class Small {}
class Large {}
Field.integer('', { maximum: 5 })(Small.prototype, 'size');
Field.integer('', { minimum: 6 })(Large.prototype, 'size');
[Small, Large].forEach((dto) => OftenRepeated(dto));

const validate = (metatype, body) => validationPipe.transform(body, { type: 'body', metatype });

it('validates a repeated body once, and remembers that only for the same text and type', async () => {
  const first = await validate(Small, { size: 1 });
  expect(await validate(Small, { size: 1 })).toBe(first);
  expect(await validate(Small, { size: 2 })).toEqual({ size: 2 });
  await expect(validate(Large, { size: 1 })).rejects.toThrow('at least 6');
  await expect(validate(Large, { size: 1 })).rejects.toThrow('at least 6');
  await expect(validate(Small, { size: 1, more: 1 })).rejects.toThrow('not a known field');
});
