import './lanes.flows.js';
import './tracker.flows.js';
import './permissions.flows.js';
import './closing.flows.js';
import './keeping.flows.js';
