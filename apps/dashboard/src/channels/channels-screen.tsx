import { useDisclosure, useMediaQuery } from '@mantine/hooks';
import { AtSign, ChevronLeft, Hash, Headphones, Plus } from 'lucide-react';
import { Link, useSearchParams } from 'react-router';
import type { ChannelDto, Parallax } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { WriteButton } from '../ui/action-button.js';
import { addressOf } from '../ui/format.js';
import { pathTo } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { Redirect, useNavigateIfStillHere } from '../ui/redirect.js';
import { Loaded } from '../ui/states.js';
import classes from './channels.module.css';
import { Conversation } from './conversation.js';

/** Channels are read on a timer, since no event is raised when a listener joins or leaves. */
const PRESENCE_MS = 4000;

const latestOf = (channels: ChannelDto[]) =>
  channels
    .filter(({ lastSeq }) => lastSeq)
    .sort((a, b) => (b.lastMessageAt ?? '').localeCompare(a.lastMessageAt ?? ''))[0];

export function ChannelsScreen() {
  const [params] = useSearchParams();
  const [isAdding, adding] = useDisclosure();
  const isPhone = useMediaQuery('(width < 48em)', undefined, { getInitialValueInEffect: false });
  const list = useApiQuery(['channels'], (api) => api.listChannels(), { refetchInterval: PRESENCE_MS });
  const name = params.get('name');
  const address = name ? addressOf(name) : '';
  const at = /^[1-9]\d{0,8}$/.test(params.get('at') ?? '') ? Number(params.get('at')) : undefined;
  const listeners = list.data?.channels.find((channel) => addressOf(channel.name) === address)?.listeners ?? [];

  // A phone shows either the list or one channel, so it starts on the list instead of opening a channel.
  const opening = !name && !isPhone && list.data && (latestOf(list.data.channels)?.name ?? 'general');
  return (
    <Page
      title="Channels"
      actions={
        <WriteButton icon={Plus} onClick={adding.open}>
          New room
        </WriteButton>
      }
    >
      {opening && <Redirect to={pathTo.channel(opening)} />}
      <div className={classes.channels} data-open={!!name}>
        <nav className={classes.list} aria-label="Channels">
          <Loaded query={list}>{({ channels }) => <ChannelList channels={channels} open={address} />}</Loaded>
        </nav>
        {name && (
          <section className={classes.channel} aria-label={address}>
            <header>
              <Link to="/channels" aria-label="All channels">
                <ChevronLeft size={18} />
              </Link>
              <h2>{address}</h2>
              {listeners.length > 0 && <p>Listening: {listeners.join(', ')}</p>}
            </header>
            <Conversation key={`${address} ${at}`} address={address} at={at} />
          </section>
        )}
      </div>
      {isAdding && <RoomDialog onClose={adding.close} />}
    </Page>
  );
}

const GROUPS = [
  { kind: 'room', label: 'Rooms', Icon: Hash },
  { kind: 'agent', label: 'Agents', Icon: AtSign },
] as const;

function ChannelList({ channels, open }: { channels: ChannelDto[]; open: string }) {
  return GROUPS.map(({ kind, label, Icon }) => {
    const members = channels.filter((channel) => channel.kind === kind);
    return (
      members.length > 0 && (
        <div key={kind} role="group" aria-label={label}>
          <h2>{label}</h2>
          {members.map(({ name, listeners }) => (
            <Link key={name} to={pathTo.channel(name)} aria-current={addressOf(name) === open || undefined}>
              <Icon size={14} />
              <span>{addressOf(name).slice(1)}</span>
              {listeners.length > 0 && (
                <small role="img" aria-label={`${listeners.length} listening`} title={listeners.join(', ')}>
                  <Headphones size={12} />
                  {listeners.length}
                </small>
              )}
            </Link>
          ))}
        </div>
      )
    );
  });
}

interface Draft {
  channel?: string;
  body?: string;
}

function create(api: Parallax, { channel = '', body = '' }: Draft) {
  return api.sendMessage({ path: { name: `#${channel.trim().replace(/^#/, '')}` }, body: { body } });
}

function RoomDialog({ onClose }: { onClose: () => void }) {
  const navigate = useNavigateIfStillHere();
  return (
    <FormDialog
      title="New room"
      verb="Create room"
      initial={{}}
      survivesReload
      submit={create}
      onSuccess={({ message }) => navigate(pathTo.channel(message.channel))}
      onClose={onClose}
    >
      <TextField path="channel" label="Name" placeholder="releases" />
      <TextField path="body" label="First message" placeholder="What the room is for" />
    </FormDialog>
  );
}
