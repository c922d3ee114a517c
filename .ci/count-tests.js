// Usage: count-tests.js REPORT EXIT_STATUS FOLDER... Prints "PASSED FAILED" for one run of Vitest.
import { existsSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';

const [reportFile, exitStatus, ...requiredFolders] = process.argv.slice(2);

if (!existsSync(reportFile)) {
  console.error(`Vitest wrote no report (exit status ${exitStatus}).`);
  process.exit(1);
}
const { testResults, numPassedTests, numFailedTests } = JSON.parse(readFileSync(reportFile, 'utf8'));

const hasTest = (suite, ...statuses) => suite.assertionResults.some(({ status }) => statuses.includes(status));

// A suite that did not load, or broke in a hook, fails without a failed test.
const brokenSuites = testResults.filter((suite) => suite.status === 'failed' && !hasTest(suite, 'failed'));

// Vitest is content with a folder whose tests are all skipped, or that no pattern matches.
const idleFolders = requiredFolders.filter(
  (folder) =>
    !testResults.some((suite) => relative('.', suite.name).startsWith(folder) && hasTest(suite, 'passed', 'failed')),
);
for (const folder of idleFolders) console.error(`No test ran in ${folder}`);

// An unhandled error is not in the report. It shows only in the exit status.
const failed = Math.max(numFailedTests + brokenSuites.length, exitStatus === '0' ? 0 : 1) + idleFolders.length;
console.log(`${numPassedTests} ${failed}`);
