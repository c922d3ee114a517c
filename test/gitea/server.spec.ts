import { describeWithGitea, GiteaRepository } from '../support/gitea.js';

// The adapter works round each of these. If a newer Gitea fails one, that work may no longer be needed or right.
describeWithGitea("Gitea's own behaviour", () => {
  it('still lists a reviewer as requested after the review, and shows roles only to an administrator', async () => {
    const repo = await GiteaRepository.create({ hasCode: true });
    await repo.push('fix', { 'a.txt': 'a\n' }, { by: 'bob' });
    const number = await repo.openPull({ branch: 'fix', by: 'bob' });
    await repo.review(number, { verdict: 'approved' });
    expect(await repo.call('GET', `/pulls/${number}`)).toMatchObject({ requested_reviewers: [{ login: 'ada' }] });
    await expect(repo.call('GET', '/collaborators/eve/permission', undefined, 'bob')).rejects.toMatchObject({
      status: 403,
    });
  });

  it("calls a team's writer a reader, and lets a team's reader be assigned", async () => {
    const repo = await GiteaRepository.create();
    await repo.addTeam('writers', 'write', ['wendy']);
    await repo.addTeam('readers', 'read', ['rita']);
    expect(await repo.call('GET', '/collaborators/wendy/permission')).toMatchObject({ permission: 'read' });
    expect((await repo.call('GET', '/assignees')).map(({ login }) => login)).toContain('rita');
  });
});
