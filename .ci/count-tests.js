// Usage: count-tests.js REPORT FAILURES EXIT_STATUS FOLDER...
// Prints "PASSED FAILED" for one run of Vitest, and adds what failed to the file FAILURES.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

const [reportFile, failuresFile, exitStatus, ...requiredFolders] = process.argv.slice(2);

if (!existsSync(reportFile)) {
  console.error(`Vitest wrote no report (exit status ${exitStatus}).`);
  process.exit(1);
}
const { testResults, numPassedTests } = JSON.parse(readFileSync(reportFile, 'utf8'));

const hasTest = (suite, ...statuses) => suite.assertionResults.some(({ status }) => statuses.includes(status));

// A suite that did not load, or broke in a hook, fails without a failed test.
const brokenSuites = testResults.filter((suite) => suite.status === 'failed' && !hasTest(suite, 'failed'));

// Vitest is content with a folder whose tests are all skipped, or that no pattern matches.
const idleFolders = requiredFolders.filter(
  (folder) =>
    !testResults.some((suite) => relative('.', suite.name).startsWith(folder) && hasTest(suite, 'passed', 'failed')),
);

/** The start of the message, and the first line of a test that its stack names. */
function describeFailure(suite, title, message = '') {
  const text = stripVTControlCharacters(message);
  const place = /[\w./-]+\.(spec|flows)\.ts:\d+/.exec(text)?.[0] ?? suite.name;
  return `FAILED ${relative('.', place)}: ${title}: ${text.replace(/\s+/g, ' ').slice(0, 300)}`;
}

const failures = [
  ...testResults.flatMap((suite) =>
    suite.assertionResults
      .filter(({ status }) => status === 'failed')
      .map(({ title, failureMessages }) => describeFailure(suite, title, failureMessages[0])),
  ),
  ...brokenSuites.map((suite) => describeFailure(suite, 'outside its tests', suite.message)),
];
// An unhandled error is not in the report. It shows only in the exit status.
if (failures.length === 0 && exitStatus !== '0')
  failures.push(`FAILED Vitest exited with ${exitStatus}, though no test failed.`);
failures.push(...idleFolders.map((folder) => `FAILED No test ran in ${folder}`));

appendFileSync(failuresFile, failures.map((line) => `${line}\n`).join(''));
console.log(`${numPassedTests} ${failures.length}`);
