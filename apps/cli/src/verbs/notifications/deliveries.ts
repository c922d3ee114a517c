import { Option } from 'commander';
import type { DeliveryDto, TestResultDto } from '#sdk';
import { clockTime, limitHint } from '../../words.js';
import type { Session, Verb } from '../helpers/verb.js';

interface ListOptions {
  webhook?: string;
  run?: string;
  status?: DeliveryDto['status'];
  limit: number;
}

export function reportTest({ out }: Session, result: TestResultDto): void {
  out.result(result, () => (result.ok ? 'The test was delivered.' : ''));
  if (!result.ok) out.fail(`The test was not delivered. ${result.error}`);
}

async function list({ api, out }: Session, { webhook, run, status, limit }: ListOptions): Promise<void> {
  const page = await api.listDeliveries({ query: { webhookId: webhook, runId: run, status, limit } });
  out.result(page, () => [
    out.table(
      page.deliveries,
      [
        ['delivery', (delivery) => delivery.id],
        ['when', (delivery) => out.ago(delivery.createdAt)],
        ['to', (delivery) => delivery.to, 'clip'],
        ['type', (delivery) => delivery.type],
        ['status', (delivery) => delivery.status],
        ['attempts', (delivery) => delivery.attempts.length],
      ],
      (delivery) => delivery.lastError,
    ) || (webhook || run || status ? 'No delivery fits this filter.' : 'Nothing has been sent to Slack or a webhook.'),
    page.nextCursor && limitHint(limit),
  ]);
}

async function show({ api, out }: Session, id: string): Promise<void> {
  const shown = await api.getDelivery({ path: { id } });
  const { type, to, status, attempts, isSwitchedOff } = shown.delivery;
  out.result(shown, () => [
    `${type} to ${to}: ${status}`,
    isSwitchedOff && `${to} is switched off, so nothing is sent until it is on again.`,
    out.table(attempts, [
      ['attempt at', (attempt) => clockTime(attempt.at)],
      ['took', (attempt) => `${attempt.durationMs} ms`],
      ['result', (attempt) => attempt.error ?? attempt.httpStatus],
    ]),
    JSON.stringify(JSON.parse(shown.body), null, 2),
  ]);
}

async function redeliver({ api, out }: Session, id: string): Promise<void> {
  out.result(await api.redeliver({ path: { id } }), () => `${id} is being sent again.`);
}

export function deliveriesVerbs(program: Verb): void {
  const deliveries = program.group('deliveries', 'list what was sent to Slack and webhooks, and send it again');
  deliveries
    .apiVerb('list', 'list the latest deliveries (the default)', list, true)
    .option('--webhook <id>', "only this webhook's")
    .option('--run <id>', 'only those about this run')
    .addOption(new Option('--status <status>', 'only those in this status').choices(['pending', 'landed', 'failed']))
    .limitOption(20);
  deliveries.apiVerb('show <id>', 'show its attempts and its body', show);
  deliveries.apiVerb('redeliver <id>', 'send it again', redeliver);
}
