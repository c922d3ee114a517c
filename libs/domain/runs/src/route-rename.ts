/** In this project, what is stored under one route's id now belongs to another. */
export interface RouteRename {
  orgId: string;
  projectId: string;
  fromId: string;
  toId: string;
}

/** The rows that one step of a rename changes: those of an item, or at most so many. */
export interface RenameScope {
  itemId?: number;
  limit?: number;
}
