// Checks the Compose file, the GitHub workflows and Railway's file, each with its own tool. It needs micromamba, and no Docker engine.
import assert from 'node:assert/strict';
import { copyFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { explainFailure } from '#runner/processes';
import { run } from './support/child.js';
import { runScript, scratchFolder } from './support/cleanup.js';

const WORKFLOWS = '.github/workflows';
const REQUIRED_SECRETS = ['POSTGRES_PASSWORD', 'PARALLAX_SECRET_KEY'];

/** Resolves to a function that runs one of them, with nothing of the developer's settings. */
async function installTools() {
  const home = scratchFolder('deployment-tools');
  const prefix = join(home, 'conda');
  const flags = ['--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge'];
  await run('micromamba', ['create', ...flags, 'actionlint', 'docker-compose']);
  const bin = join(prefix, 'bin');
  return (tool, args, cwd) => run(join(bin, tool), args, { cwd, env: { HOME: home, PATH: bin } });
}

function checkRunner({ services: { runner, server, postgres, redis } }) {
  const stages = [...readFileSync('Dockerfile', 'utf8').matchAll(/^FROM \S+(?: AS (\w+))?/gm)].map(([, name]) => name);
  assert.ok(stages.includes(runner.build.target), `The Dockerfile has no stage "${runner.build.target}".`);
  assert.equal(stages.at(-1), 'server');
  const { fix } = explainFailure({ said: '', isInContainer: true, isRestrictedByAppArmor: false });
  assert.deepEqual(runner.security_opt, fix.match(/(?<=--security-opt )\S+/g));
  assert.doesNotMatch(JSON.stringify(runner.environment), /example/);
  const reaches = ({ networks }) => Object.keys(networks).some((name) => name in runner.networks);
  assert.deepEqual([server, postgres, redis].map(reaches), [true, false, false]);
}

/** On a copy, since the file requires an .env beside it. */
async function checkCompose(runTool) {
  const folder = scratchFolder('compose');
  copyFileSync('docker-compose.yml', join(folder, 'docker-compose.yml'));
  const configWith = (secrets) => {
    writeFileSync(join(folder, '.env'), secrets.map((name) => `${name}=example\n`).join(''));
    return runTool('docker-compose', ['config', '--quiet'], folder);
  };
  await configWith(REQUIRED_SECRETS);
  for (const missing of REQUIRED_SECRETS) {
    await assert.rejects(configWith(REQUIRED_SECRETS.filter((name) => name !== missing)), new RegExp(missing));
  }
  console.log('Compose accepts its file, and refuses it without either secret.');

  await configWith(REQUIRED_SECRETS);
  checkRunner(
    JSON.parse(await runTool('docker-compose', ['--profile', 'runner', 'config', '--format', 'json'], folder)),
  );
  console.log("Its runner has the options that the sandbox needs, and neither the server's secrets nor its storage.");
}

async function checkWorkflows(runTool) {
  const files = readdirSync(WORKFLOWS).map((file) => join(WORKFLOWS, file));
  await runTool('actionlint', files);
  console.log(`actionlint accepts ${files.join(' and ')}.`);
}

async function checkRailway() {
  const cwd = scratchFolder('railway');
  cpSync('.railway', cwd, { recursive: true });
  await run('npm', ['install', '--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit'], { cwd });
  const flags = ['--strict', '--noEmit', '--module', 'nodenext', '--skipLibCheck'];
  await run(process.execPath, [resolve('node_modules/typescript-native/bin/tsc'), ...flags, 'railway.ts'], { cwd });
  console.log("Railway's file has the types of its SDK.");
}

await runScript(async () => {
  const runTool = await installTools();
  await checkCompose(runTool);
  await checkWorkflows(runTool);
  await checkRailway();
});
