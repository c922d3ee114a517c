/** How long a stop lets `command` and `shell` runs go on, since they cannot be resumed. */
export const GRACE_SECONDS = 15;

/** How long a process gives its own stop: the grace, ending what is left, and the last reports and writes. */
export const EXIT_WITHIN_SECONDS = 27;

/** When `stop` or a service manager kills the process. docker-compose.yml and .railway/railway.ts say the same. */
export const STOP_WITHIN_SECONDS = 30;
