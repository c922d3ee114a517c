import { found, invalidInput } from './linear-error.js';
import type { LinearTeam } from './team.js';
import type { Entity, Workspace } from './workspace.js';

export interface LinearLabel extends Entity {
  name: string;
  color: string;
  description: string | null;
  isGroup: boolean;
  /** Null for a label that is no group. A group without one is single-select. */
  groupType: 'singleSelect' | 'multiSelect' | null;
  parent: LinearLabel | null;
  /** Null for a label of the whole workspace. */
  team: LinearTeam | null;
  /** A sub-team holds its own copy, under another id, of each label of its parent. */
  inheritedFrom: LinearLabel | null;
}

export type NewLabel = Partial<
  Pick<LinearLabel, 'id' | 'color' | 'description' | 'isGroup' | 'groupType' | 'parent' | 'team'>
>;

export class Labels {
  private readonly byId = new Map<string, LinearLabel>();

  constructor(private readonly workspace: Workspace) {}

  list(): LinearLabel[] {
    return [...this.byId.values()];
  }

  get(id: string): LinearLabel {
    return found('IssueLabel', this.byId.get(id));
  }

  usableBy(team: LinearTeam): LinearLabel[] {
    return this.list().filter((label) => isUsable(label, team));
  }

  /** Ignores case. With no team it looks through every team's labels. */
  find(name: string, team: LinearTeam | null): LinearLabel | undefined {
    return (team ? this.usableBy(team) : this.list()).find((label) => label.name.toLowerCase() === name.toLowerCase());
  }

  ensure(name: string, team: LinearTeam): LinearLabel {
    return this.find(name, team) ?? this.create(name, { team });
  }

  create(name: string, options: NewLabel = {}): LinearLabel {
    const { id, color = '#bec2c8', description = null, isGroup = false, parent = null, team = null } = options;
    if (name.trim() === '') throw invalidInput('A label needs a name');
    if (id && this.byId.has(id)) throw invalidInput('Conflict on insert of IssueLabel');
    if (this.find(name, team)) throw invalidInput('Duplicate label name', `Label "${name}" already exists.`);
    if (parent && !parent.isGroup) throw invalidInput('The parent label is not a group');
    if (parent && parent.team !== team) throw invalidInput('The parent label belongs to another team');
    const entity = this.workspace.newEntity(id);
    const groupType = (isGroup && options.groupType) || null;
    return this.add({ ...entity, name, color, description, isGroup, groupType, parent, team, inheritedFrom: null });
  }

  inherit(label: LinearLabel, team: LinearTeam): void {
    const parent = (label.parent && this.find(label.parent.name, team)) ?? null;
    this.add({ ...label, ...this.workspace.newEntity(), parent, team, inheritedFrom: label });
  }

  /** Throws unless an issue of the team may carry all of these at once. */
  checkApplicable(ids: readonly string[], team: LinearTeam): void {
    const groups = new Set<LinearLabel>();
    for (const label of ids.map((id) => this.get(id))) {
      if (!isUsable(label, team)) throw invalidInput('labelIds for incorrect team');
      if (label.isGroup) throw invalidInput('labelIds contain parent labels', `"${label.name}" is a group.`);
      if (!label.parent || label.parent.groupType === 'multiSelect') continue;
      if (groups.has(label.parent)) throw invalidInput('labelIds not exclusive child labels');
      groups.add(label.parent);
    }
  }

  private add(label: LinearLabel): LinearLabel {
    this.byId.set(label.id, label);
    for (const team of this.workspace.teams) if (team.parent && team.parent === label.team) this.inherit(label, team);
    return label;
  }
}

function isUsable(label: LinearLabel, team: LinearTeam): boolean {
  return label.team === null || label.team === team;
}
