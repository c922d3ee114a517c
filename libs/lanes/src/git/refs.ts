/** Every ref that we write. A `name` is a lane's key, or `integration/NAME`. */
export const branchOf = (name: string) => `parallax/${name}`;

export const BASES = 'refs/parallax/bases/';

export const refs = {
  branch: (name: string) => `refs/heads/${branchOf(name)}`,
  /** What the branch's own commits stand on. It is made with the branch, so it also says that the branch is ours. */
  base: (name: string) => `${BASES}${name}`,
  pushed: (name: string) => `refs/parallax/pushed/${name}`,
  /** The last commit of a lane that was removed after a copy of its work reached the base. */
  retired: (name: string) => `refs/parallax/retired/${name}`,
  /** A commit that a reset, a rewrite or an unfinished operation took off the lane's branch. It outlasts the lane. */
  dropped: (name: string, commit: string) => `refs/parallax/dropped/${name}/${commit}`,
  /** Below each of these is a ref for every commit that the folder borrows, which keeps it from the clone's `git gc`. */
  lentToLane: (name: string) => `refs/parallax/lent/lanes/${name}`,
  lentToCheckout: (name: string) => `refs/parallax/lent/checkouts/${name}`,
  /** Flat, so that a remote's `a` and its later `a/b` do not clash. */
  fetched: (remoteRef: string) => `refs/parallax/fetched/${remoteRef.replaceAll('%', '%25').replaceAll('/', '%2F')}`,
};
