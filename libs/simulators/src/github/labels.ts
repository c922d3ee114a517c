import { validationFailed } from './api-error.js';
import type { World } from './world.js';

const MAX_NAME = 50;
const MAX_DESCRIPTION = 100;

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
}

/** A repository's labels. Names are unique ignoring case, and keep their first spelling. */
export class Labels {
  private readonly byName = new Map<string, Label>();

  constructor(private readonly world: World) {}

  list(): Label[] {
    return [...this.byName.values()];
  }

  find(name: string): Label | undefined {
    return this.byName.get(name.toLowerCase());
  }

  /** Putting an unknown name on an item creates the label, in grey. */
  ensure(name: string): Label {
    return this.find(name) ?? this.create(name);
  }

  create(name: string, color = 'ededed', description: string | null = null): Label {
    const invalid = (field: string) => validationFailed({ resource: 'Label', field, code: 'invalid' });
    if (name.trim() === '' || [...name].length > MAX_NAME) throw invalid('name');
    if (!/^[0-9a-f]{6}$/i.test(color)) throw invalid('color');
    if (description && [...description].length > MAX_DESCRIPTION) throw invalid('description');
    if (this.find(name)) throw validationFailed({ resource: 'Label', field: 'name', code: 'already_exists' });

    const label = { id: this.world.nextId(), name, color, description };
    this.byName.set(name.toLowerCase(), label);
    return label;
  }
}
