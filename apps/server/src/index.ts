export * from './offline-key.js';
export * from './open-server.js';
export { buildOpenApiDocument } from './openapi.js';
export { parseServerConfig, type ServerConfig } from './server-config.js';
