import './prune.flows.js';
import './prune-holds.flows.js';
import './search.flows.js';
import './audit.flows.js';
import './origin.flows.js';
