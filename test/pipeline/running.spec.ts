// Collecting puts GitHub's clock forward, which an App's token would not survive, so outcomes come before it.
import './line.flows.js';
import './runs.flows.js';
import './outcomes.flows.js';
import './identity.flows.js';
import './collecting.flows.js';
import './crashes.flows.js';
import './stopping.flows.js';
