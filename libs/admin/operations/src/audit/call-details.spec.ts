import { callDetails } from './call-details.js';

it('records no text of a field that it does not know, in the request or the answer', () => {
  const asked = {
    webhookUrl: 'https://hooks.example/s3cret',
    headers: [{ name: 'Authorization', value: 's3cret' }],
    secrets: ['s3cret'],
    events: ['run.failed'],
    enabled: false,
  };
  const answer = { ok: true, secret: 's3cret', released: 2, webhook: { id: 'whk_1', url: 's3cret' } };
  expect(Object.fromEntries(callDetails(asked, answer).map(({ path, value }) => [path, value]))).toEqual({
    webhookUrl: '[not recorded]',
    'headers[0].name': '"Authorization"',
    'headers[0].value': '[not recorded]',
    secrets: '[not recorded]',
    events: '["run.failed"]',
    enabled: 'false',
    'answer.released': '2',
    'answer.webhook.id': '"whk_1"',
  });
});
