import { MCP_PATH } from '#rules';
import type { RunRequest } from '../executor.js';

/** Undefined when the server is too old to give runs a key. */
export const mcpUrlOf = ({ runKey, serverUrl }: RunRequest) =>
  runKey && serverUrl ? serverUrl.replace(/\/+$/, '') + MCP_PATH : undefined;
