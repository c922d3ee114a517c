import { Injectable, Logger } from '@nestjs/common';
import { Projects, type Writer } from '#domain/projects';
import type { ServerConfig } from '#domain/server-config';
import { NotificationSettings } from '#features/notifications';
import { WorkflowWarnings, WorkflowWriter } from '#features/workflows';
import { Budgets } from '#pipeline/agent-lock';
import { Routes, RouteWriter } from '#pipeline/routing';
import { SetupError } from '#platform/config';
import { Database } from '#platform/database';
import { Refusal } from '#platform/http';
import { under } from '#rules';

const BUDGETS_STAY =
  'The config file no longer has budgets. Its caps stay in force. Change them with "parallax budgets set", or write "budgets: {}".';

/** Makes the records that the config file owns match the file, in one transaction. */
@Injectable()
export class ConfigApplier {
  private readonly logger = new Logger(ConfigApplier.name);

  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly routes: Routes,
    private readonly routeWriter: RouteWriter,
    private readonly budgets: Budgets,
    private readonly notifications: NotificationSettings,
    private readonly workflows: WorkflowWriter,
    private readonly workflowWarnings: WorkflowWarnings,
  ) {}

  async apply(orgId: string, config: ServerConfig): Promise<void> {
    const writer: Writer = { orgId, owner: 'config', actor: 'config file' };
    const dropped = (stored: { id: string; managedBy: string }[], wanted: { id: string }[]) => {
      const ids = new Set(wanted.map(({ id }) => id));
      const gone = stored.filter(({ id, managedBy }) => managedBy === 'config' && !ids.has(id)).map(({ id }) => id);
      if (gone.length)
        this.db.afterCommit(() =>
          this.logger.warn(`Removed, as ${config.file.path} no longer has them: ${gone.join(', ')}`),
        );
      return gone;
    };
    try {
      await this.db.transaction(async () => {
        for (const id of dropped(await this.projects.list(orgId), config.projects))
          await this.projects.remove(writer, id);
        for (const project of config.projects) await this.projects.save(writer, project);
        await this.workflows.applyFile(writer, config.workflows);
        await this.routeWriter.write(writer, {
          save: config.routes,
          remove: dropped(await this.routes.list(orgId), config.routes),
        });
        if (config.budgets) await this.budgets.save(writer, config.budgets);
        else if (await this.budgets.disown(orgId)) this.db.afterCommit(() => this.logger.warn(BUDGETS_STAY));
        await this.notifications.applyFile(writer, config.slack, config.webhooks);
      });
    } catch (error) {
      throw error instanceof Refusal ? new SetupError(`${config.file.path}: ${error.message}`) : error;
    }
  }

  async warn(orgId: string, { file, routes, workflows, budgets }: ServerConfig): Promise<string[]> {
    const warnings = under(['routes'], await this.routes.warnings(orgId, routes));
    warnings.push(...under(['workflows'], await this.workflowWarnings.of(orgId, workflows)));
    if (budgets) warnings.push(...under(['budgets'], await this.budgets.warnings(orgId, budgets)));
    const lines = warnings.map((warning) => file.describe(warning));
    for (const line of lines) this.logger.warn(line);
    return lines;
  }
}
