import { Egress } from '#platform/http';
import { GithubDescription, problemsInQueries, recorder } from '../sources/github-openapi.js';
import { simulatedGithub } from '../sources/simulated-github.js';
import { describeNight } from './night.js';

describe('a night on the GitHub simulator', () => {
  const { exchanges, send } = recorder();
  let github, recording;
  beforeAll(() => void (recording = vi.spyOn(Egress.prototype, 'fetchFor').mockReturnValue(send)));
  afterAll(() => recording.mockRestore());

  describeNight((world) => simulatedGithub((github = world.github)));

  it("sends only queries that GitHub's published schema allows", () => {
    const queries = github.requests.filter(({ path }) => path.endsWith('/graphql')).map(({ body }) => body.query);
    expect(queries.join()).toContain('reviewThreads');
    expect(problemsInQueries(queries)).toEqual([]);
  });

  it.skipIf(!process.env.TEST_GITHUB_OPENAPI)("keeps to GitHub's OpenAPI description", () => {
    const description = new GithubDescription(process.env.TEST_GITHUB_OPENAPI);
    expect(exchanges.filter(({ path, status }) => path.endsWith('/merge') && status === 200)).toHaveLength(9);
    expect([...new Set(exchanges.flatMap((exchange) => description.problemsIn(exchange)))]).toEqual([]);
  });
});
