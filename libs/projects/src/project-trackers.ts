import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database } from '#database';
import { adapterFor, TrackerError, type Tracker } from '#trackers';
import { CredentialGate } from './credential-gate.js';
import { Credentials } from './credentials.js';
import { specOf } from './project-spec.js';
import type { Project } from './project.entity.js';

interface Connected {
  tracker: Tracker;
  gate: CredentialGate;
}

/** Keeps each project's tracker between uses, since it holds an App's token and the labels known to exist. */
@Injectable()
export class ProjectTrackers {
  private readonly connected = new LRUCache<string, Connected>({ max: 10_000, ttl: 3_600_000 });

  constructor(
    private readonly db: Database,
    private readonly credentials: Credentials,
  ) {}

  connect(project: Project): Connected {
    const key = `${project.uid} ${project.generation}`;
    const known = this.connected.get(key);
    if (known) return known;

    if (project.removedAt) throw new TrackerError('permanent', `The project "${project.id}" was removed.`);
    const secrets = this.credentials.open(project);
    if (!secrets) {
      const advice = 'Set PARALLAX_SECRET_KEY to the key that stored them, or save the project again.';
      throw new TrackerError('transient', `This server cannot decrypt the project's credentials. ${advice}`);
    }
    const spec = specOf(project, secrets);
    const adapter = adapterFor(spec);
    const gate = new CredentialGate(this.db, adapter.credentialOf(spec));
    if (!adapter.connect) throw new TrackerError('permanent', `The project "${project.id}" has no tracker.`);
    const connected = { tracker: adapter.connect(spec, gate), gate };
    this.connected.set(key, connected);
    return connected;
  }
}
