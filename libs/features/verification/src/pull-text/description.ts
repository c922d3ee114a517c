import type { Findings, Run } from '#domain/runs';
import { answerIn, faultsIn, inlineCode, sanitizeAgentMarkdown, truncate, verdictIn, type GateResult } from '#rules';
import { counted } from '#wording';
import type { ItemLink } from './item-link.js';
import { hasSection, marked, withSections, type Section } from './sections.js';

const LIMITS = { summary: 4000, updateSummary: 1000, files: 20, updateFiles: 5, review: 4000, reviews: 3, doubts: 10 };

const [CHECKS, REVIEW] = ['checks', 'review'];

export type EndedReview = Pick<Run, 'id' | 'status' | 'output'>;

/** A run's work as it stands after its latest attempt. */
export interface DescribedWork {
  /** The run that is judged. Its fixes are described under its id, since each fix's answer replaces the earlier one. */
  run: Pick<Run, 'id' | 'agentProfile'>;
  summary: string | null;
  findings: Pick<Findings, 'commits' | 'diff' | 'checks' | 'gates' | 'claims' | 'unchecked'>;
  commit: string;
  reviewer: string | undefined;
  /** The reviews of earlier attempts, oldest first. */
  earlierReviews: EndedReview[];
}

const paragraphs = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join('\n\n');

const bullets = (lines: string[]) => lines.map((line) => `- ${line}`).join('\n');

const shortly = (commit: string) => inlineCode(commit.slice(0, 10));

/** It closes not even the run's own issue, so that a person who removes the first line keeps that issue open. */
const agentText = (text: string | null, longest: number) =>
  sanitizeAgentMarkdown(truncate(text?.trim() ?? '', longest), { closes: [] });

function changesIn({ commits, diff }: DescribedWork['findings'], mostFiles: number): string | undefined {
  if (!diff) return undefined;
  const files = diff.files
    .slice(0, mostFiles)
    .map(({ path, added, removed }) => `${inlineCode(truncate(path, 200))} +${added} −${removed}`);
  const more = diff.filesChanged - files.length;
  return paragraphs(
    `${counted(commits.length, 'commit')}, ${counted(diff.filesChanged, 'file')}, +${diff.added} −${diff.removed}`,
    bullets(more > 0 ? [...files, `and ${more} more`] : files),
  );
}

const madeBy = ({ run }: DescribedWork) => `Made by ${inlineCode(run.agentProfile)} in run ${inlineCode(run.id)}.`;

function summarySection(work: DescribedWork): Section {
  const markdown = paragraphs(
    agentText(work.summary, LIMITS.summary),
    '### What changed',
    changesIn(work.findings, LIMITS.files),
    madeBy(work),
  );
  return { name: `summary-${work.run.id}`, markdown };
}

function updateSection(work: DescribedWork): Section {
  const markdown = paragraphs(
    `### Update, up to ${shortly(work.commit)}`,
    agentText(work.summary, LIMITS.updateSummary),
    changesIn(work.findings, LIMITS.updateFiles),
    madeBy(work),
  );
  return { name: `update-${work.run.id}`, markdown };
}

function gateLine({ name, command, exitCode, seconds }: GateResult): string {
  const ending = exitCode === 0 ? 'passed' : exitCode === null ? 'was killed' : `exited with code ${exitCode}`;
  return `${exitCode === 0 ? '✓' : '✗'} ${inlineCode(name)}: ${inlineCode(truncate(command, 200))} ${ending}, in ${seconds} s`;
}

function checksSection({ findings, commit }: DescribedWork): Section {
  const { gates, checks, claims, unchecked = [] } = findings;
  const doubts = [
    ...faultsIn({ checks, claims, gates: [] }).map((fault) => `✗ ${inlineCode(truncate(fault, 500))}`),
    ...unchecked.map((why) => `Not checked: ${inlineCode(truncate(why, 500))}`),
  ];
  const markdown = paragraphs(
    `### Gates on ${shortly(commit)}`,
    gates.length ? 'Parallax ran these on a clean checkout of that commit.' : 'No gate was run on that commit.',
    bullets([...gates.map(gateLine), ...doubts.slice(0, LIMITS.doubts)]),
  );
  return { name: CHECKS, markdown };
}

/** The text is quoted before it is sanitized, since the quote marks can change how its Markdown is read. */
function findingsOf(review: EndedReview): string {
  const text = answerIn(review, LIMITS.review).replace(/(^|\n)(PASS|FAIL)\.?$/i, '');
  return text.trim() && sanitizeAgentMarkdown(text.trim().replace(/^/gm, '> '), { closes: [] });
}

function verdictOn(commit: string, review: EndedReview | undefined): string {
  if (!review) return `It has not reviewed ${shortly(commit)}.`;
  const verdict = review.status === 'completed' ? verdictIn(review.output ?? '') : 'unclear';
  if (verdict === 'unclear') return `✗ Its review of ${shortly(commit)} ended without a verdict.`;
  return verdict === 'pass' ? `✓ It passed ${shortly(commit)}.` : `✗ It asks for changes to ${shortly(commit)}.`;
}

function reviewSections({ reviewer, commit, earlierReviews }: DescribedWork, latest?: EndedReview): Section[] {
  if (!reviewer) return [];
  const earlier = earlierReviews.slice(-LIMITS.reviews).map(findingsOf).filter(Boolean);
  const markdown = paragraphs(
    `### Review by the agent ${inlineCode(reviewer)}`,
    verdictOn(commit, latest),
    latest && findingsOf(latest),
    earlier.length > 0 && 'Its earlier findings, which went back to the agent:',
    ...earlier,
  );
  return [{ name: REVIEW, markdown }];
}

export function newDescription(work: DescribedWork, link: ItemLink | undefined): string {
  const sections = [summarySection(work), checksSection(work), ...reviewSections(work)];
  return paragraphs(link?.line, ...sections.map(marked));
}

const addedLast = (section: Section) => ({ ...section, addBefore: [] });

/** The description after `work` was pushed to the pull request's branch. */
export function withWork(body: string, work: DescribedWork): string {
  const summary = summarySection(work);
  return withSections(body, [
    hasSection(body, summary.name) ? summary : { ...updateSection(work), addBefore: [CHECKS, REVIEW] },
    checksSection(work),
    ...reviewSections(work).map(addedLast),
  ]);
}

export const withReview = (body: string, work: DescribedWork, review: EndedReview) =>
  withSections(body, reviewSections(work, review).map(addedLast));
