/** Every ref that we write. A `name` is a lane's key, or `integration/NAME`. */
export const branchOf = (name: string) => `parallax/${name}`;

export const BASES = 'refs/parallax/bases/';

const about = (name: string) => `refs/parallax/about/${name}`;

export const refs = {
  branch: (name: string) => `refs/heads/${branchOf(name)}`,
  /** What the branch's own commits stand on. It is made with the branch, so it also says that the branch is ours. */
  base: (name: string) => `${BASES}${name}`,
  /** The head of the branch on the remote, as the lane last pushed it or took it in. */
  pushed: (name: string) => `refs/parallax/pushed/${name}`,
  /** The next five are below this, and go when the lane's branch does. */
  about,
  /** The same as `pushed`, for a pull request's branch that has another name than the lane's. */
  pullHead: (name: string) => `${about(name)}/remote/agreed`,
  /** The head of the branch on the remote, as it was last fetched. */
  incoming: (name: string) => `${about(name)}/remote/incoming`,
  /** The last head that somebody else pushed. No commit of its history may be dropped. */
  foreign: (name: string) => `${about(name)}/remote/foreign`,
  /** The head that a run on a pull request and its fixes are compared with. */
  accepted: (name: string) => `${about(name)}/remote/accepted`,
  /** Below this, each commit that the runner signed has a ref to its signed copy. */
  signed: (name: string) => `${about(name)}/signed`,
  /** The last commit of a lane that was removed after a copy of its work reached the base. */
  retired: (name: string) => `refs/parallax/retired/${name}`,
  /** A commit that a reset, a rewrite or an unfinished operation took off the lane's branch. It outlasts the lane. */
  dropped: (name: string, commit: string) => `refs/parallax/dropped/${name}/${commit}`,
  /** Below each of these is a ref for every commit that the folder borrows, which keeps it from the clone's `git gc`. */
  lentToLane: (name: string) => `refs/parallax/lent/lanes/${name}`,
  lentToCheckout: (name: string) => `refs/parallax/lent/checkouts/${name}`,
  /** Our copy of a remote's ref. The name is flat, so that a remote's `a` and its later `a/b` do not clash. */
  fetched: (remoteRef: string) => `refs/parallax/fetched/${remoteRef.replaceAll('%', '%25').replaceAll('/', '%2F')}`,
};
