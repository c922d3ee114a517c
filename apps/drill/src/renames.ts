import type { Mishap } from './faults.js';
import type { World } from './world.js';

/** The config keeps the first names. A new, empty repository takes each name that is given up, and must not be mistaken for it. */
export function renamesIn({ github, repo, team }: World): Mishap[] {
  let count = 0;
  const renameRepository = () => {
    const { owner, name } = repo;
    repo.rename(owner, `shop-${++count}`);
    github.addRepo(owner, name);
  };
  return [
    { name: 'the repository is renamed', strike: renameRepository },
    { name: "the Linear team's key is changed", strike: () => team.changeKey(`ENG${++count}`) },
  ];
}
