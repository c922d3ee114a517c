/**
 * Bubblewrap kills everything inside it the moment that its parent dies. With the runner as that parent, a coding CLI could
 * not save its session and its cost when the runner is killed. So a shell is the parent, and the runner holds the other end
 * of this descriptor. When it closes, the program is asked to end, and the shell follows a little later.
 */
const LIFELINE = 3;

const GRACE_SECONDS = 3;

const whenCut = (action: string) => `{ while read -r _; do :; done; ${action}; } <&${LIFELINE} >/dev/null 2>&1 &`;

/** Shell for inside the sandbox, whose place the program then takes. */
export const INNER_WATCH = `(${whenCut('kill -TERM $$')})\nexec ${LIFELINE}<&-`;

/** Shell that runs the sandbox as its child. Nothing inside the sandbox can keep it from ending. */
export const underOuterWatch = (sandbox: string) =>
  [
    whenCut(`sleep ${GRACE_SECONDS}; kill -KILL $$`),
    'watch=$!',
    sandbox,
    'status=$?',
    '{ kill $watch; wait $watch; } 2>/dev/null',
    'exit $status',
  ].join('\n');
