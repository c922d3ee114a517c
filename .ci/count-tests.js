// Usage: count-tests.js REPORT EXIT_STATUS FOLDER... Prints "PASSED FAILED" for one run of jest.
import { existsSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';

const [reportFile, exitStatus, ...requiredFolders] = process.argv.slice(2);

if (!existsSync(reportFile)) {
  console.error(`jest wrote no report (exit status ${exitStatus}).`);
  process.exit(1);
}
const report = JSON.parse(readFileSync(reportFile, 'utf8'));

// A suite that did not load, or broke in a hook, fails without a failed test.
const brokenSuites = report.testResults.filter(
  (suite) => suite.status === 'failed' && !suite.assertionResults.some((test) => test.status === 'failed'),
);

// jest is content when one of its patterns matches nothing, so a renamed folder would drop out unseen.
const idleFolders = requiredFolders.filter(
  (folder) =>
    !report.testResults.some((suite) => suite.status !== 'skipped' && relative('.', suite.name).startsWith(folder)),
);
for (const folder of idleFolders) console.error(`No test ran in ${folder}`);

const failed = report.numFailedTests + brokenSuites.length + idleFolders.length;
console.log(`${report.numPassedTests} ${Math.max(failed, exitStatus === '0' ? 0 : 1)}`);
