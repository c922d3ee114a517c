import { sourcesWith } from '#descriptions';

/** Globs of the files that set up CI. */
export const CI_FILES = [
  ...sourcesWith('code').flatMap(({ code }) => code.ciFiles),
  '.circleci/**',
  '.buildkite/**',
  '.woodpecker/**',
  '.gitlab/ci/**',
  '.ci/**',
  '.gitlab-ci.yml',
  '.travis.yml',
  '.drone.yml',
  '.woodpecker.yml',
  'azure-pipelines.yml',
  'bitbucket-pipelines.yml',
  'Jenkinsfile',
];
