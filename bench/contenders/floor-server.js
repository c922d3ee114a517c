// The least that durably starts one run at a time for each agent: no routing, no history, no write-back.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { verify } from '@octokit/webhooks-methods';
import { Logger, run } from 'graphile-worker';

const { databaseUrl, webhookSecret, agentKey, agentUrls } = JSON.parse(process.env.FLOOR);

async function callHermes(method, url, body = undefined) {
  const headers = { authorization: `Bearer ${agentKey}`, 'content-type': 'application/json' };
  const [response] = await once(request(url, { method, headers }).end(JSON.stringify(body)), 'response');
  const answer = await text(response);
  if (response.statusCode >= 300) throw new Error(`${url} answered ${response.statusCode}: ${answer}`);
  return answer;
}

/** Holds the agent's queue until the run's event stream ends. */
async function runAgent({ agent, ref }) {
  const runs = `${agentUrls[agent]}/v1/runs`;
  const created = JSON.parse(await callHermes('POST', runs, { input: `Work on ${ref}` }));
  await callHermes('GET', `${runs}/${created.run_id}/events`);
}

const concurrency = Object.keys(agentUrls).length;
const worker = await run({
  connectionString: databaseUrl,
  concurrency,
  maxPoolSize: concurrency + 4,
  taskList: { runAgent },
  noHandleSignals: true,
  logger: new Logger(() => (level, message) => level === 'error' && console.error(message)),
});

async function receive(incoming) {
  const body = await text(incoming);
  if (!(await verify(webhookSecret, body, incoming.headers['x-hub-signature-256']))) return 401;
  const { action, label, issue, repository } = JSON.parse(body);
  if (action === 'labeled') {
    const job = { agent: label.name, ref: `${repository.full_name}#${issue.number}` };
    await worker.addJob('runAgent', job, { queueName: job.agent });
  }
  return 202;
}

const server = createServer({ keepAliveTimeout: 65_000 }, async (incoming, response) => {
  response.writeHead(await receive(incoming).catch(() => 500)).end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
console.log(`Listening at http://127.0.0.1:${server.address().port}`);
