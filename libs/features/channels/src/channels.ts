import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { Database } from '#platform/database';
import { normalizeName, invalid, notFound } from '#rules';
import type { ChannelDto } from './channel.dto.js';
import { Presence } from './presence.js';

const ROOM = /^[a-z0-9][a-z0-9_.-]{0,59}$/;

export const channelOf = (profile: string) => `@${profile}`;

/** The ref of the item that stands for an agent's part in a channel. Without an agent, it stands for the channel. */
export const refOfChannel = (channel: string, profile?: string) => `channel:${channel}${profile ? `/${profile}` : ''}`;

export const isRoom = (channel: string) => !channel.startsWith('@');

/** Every agent has a channel, and a room is made by its first message. */
@Injectable()
export class Channels {
  constructor(
    private readonly db: Database,
    private readonly agents: Agents,
    private readonly presence: Presence,
  ) {}

  /** `@name` is an agent's and `#name` a room. A bare name is a room that exists, or else an agent, or else a new room. */
  async resolve(orgId: string, typed: string): Promise<string> {
    const [, mark, name = ''] = /^([@#]?)(.*)$/s.exec(typed.trim()) ?? [];
    const room = name.toLowerCase();
    const [stored] = await this.db.sql<{ name: string }>`
      SELECT name FROM channels WHERE org_id = ${orgId} AND name = ${mark === '@' ? channelOf(name) : room}`;
    if (stored) return stored.name;
    const profiles = mark === '#' ? [] : (await this.agents.list(orgId)).map(({ profile }) => profile);
    const profile = profiles.includes(name)
      ? name
      : profiles.find((known) => normalizeName(known) === normalizeName(name));
    if (profile) return channelOf(profile);
    if (mark === '@') throw notFound('agent', name);
    if (ROOM.test(room)) return room;
    const message =
      "must be an agent, or a room's name: up to 60 letters, digits, _ . and -, beginning with a letter or digit";
    throw invalid([{ path: ['channel'], message }]);
  }

  async list(orgId: string): Promise<ChannelDto[]> {
    const stored = await this.db.sql<Pick<ChannelDto, 'name' | 'lastSeq' | 'lastMessageAt'>>`
      SELECT name, last_seq, last_message_at FROM channels WHERE org_id = ${orgId}`;
    const listeners = await this.presence.byChannel(orgId);
    const names = [...(await this.agents.list(orgId)).map(({ profile }) => channelOf(profile)), ...listeners.keys()];
    const silent = names.map((name) => ({ name, lastSeq: 0, lastMessageAt: null }));
    return [...new Map([...silent, ...stored].map((channel) => [channel.name, channel])).values()]
      .map((channel): ChannelDto => ({
        ...channel,
        kind: isRoom(channel.name) ? 'room' : 'agent',
        listeners: listeners.get(channel.name) ?? [],
      }))
      .sort((a, b) => a.kind.localeCompare(b.kind) || a.name.localeCompare(b.name));
  }
}
