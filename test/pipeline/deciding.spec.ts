// Limits count the organization's runs and pauses, so they come first. Trust puts GitHub's clock ahead of ours,
// which triggers could not bear. Schedules restart the product, which then has to warm up again.
import './limits.flows.js';
import './usage-limits.flows.js';
import './refire.flows.js';
import './parking.flows.js';
import './drops.flows.js';
import './triggers.flows.js';
import './trust.flows.js';
import './properties.flows.js';
import './schedules.flows.js';
