import { Injectable } from '@nestjs/common';
import { notFound, Refusal } from '#http';
import { Credentials, ItemReads, Projects, specOf } from '#projects';
import { adapterFor, type Delivery } from '#trackers';

@Injectable()
export class Webhooks {
  constructor(
    private readonly projects: Projects,
    private readonly credentials: Credentials,
    private readonly reads: ItemReads,
  ) {}

  /** A delivery only asks for a read, so one that is late, repeated or out of order can make no false transition. */
  async receive(projectUid: string, delivery: Delivery): Promise<void> {
    const project = await this.projects.byUid(projectUid);
    if (!project || project.removedAt) throw notFound('project', projectUid);
    const secret = this.credentials.open(project)?.webhookSecret;
    if (!secret) {
      throw new Refusal(
        'unauthorized',
        'no_webhook_secret',
        'The project has no webhookSecret to check the signature with.',
      );
    }
    await this.reads.ask(project.uid, await adapterFor(project).readDelivery(specOf(project), secret, delivery));
  }
}
