import { describeNight } from '../pull-requests/night.js';
import { describeWithGitea } from '../support/gitea.js';
import { realGitea } from './gitea-driver.js';

describeWithGitea('a night on a real Gitea', () => describeNight(realGitea));
