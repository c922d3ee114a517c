export const STARTER_CONFIG = 'agents: []\n';
