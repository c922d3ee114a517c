import { Button } from '@mantine/core';
import { Bot, Info, MessagesSquare } from 'lucide-react';
import { memo, useId, useRef } from 'react';
import { useNavigate } from 'react-router';
import type { MessageDto } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { LinkButton, pathTo, TextLink } from '../ui/links.js';
import { Markdown } from '../ui/markdown.js';
import { bringMarkIntoView, useSoughtWords } from '../ui/marks.js';
import { Notice } from '../ui/notice.js';
import { Empty, Loaded } from '../ui/states.js';
import { RelativeTime } from '../ui/time.js';
import classes from './channels.module.css';
import { Composer, type ComposerProps } from './composer.js';
import { PAGE_SIZE, useMessages } from './use-messages.js';
import { Waits } from './waits.js';

interface ConversationProps extends Omit<ComposerProps, 'onSent'> {
  /** The `seq` of a message to open at, instead of the latest. */
  at: number | undefined;
}

export function Conversation(props: ConversationProps) {
  const { address: name, at } = props;
  const before = at && at + PAGE_SIZE / 2;
  // The first page is read afresh on each visit, because the stream continues from its last message.
  const opening = useApiQuery(
    ['messages', useId()],
    (api) => api.listMessages({ path: { name }, query: { before, limit: PAGE_SIZE } }),
    { live: false },
  );
  return (
    <Loaded query={opening}>
      {({ messages }) => (
        <Messages {...props} first={messages} startsLive={!before || messages.at(-1)?.seq !== before - 1} />
      )}
    </Loaded>
  );
}

function Messages(props: ConversationProps & { first: MessageDto[]; startsLive: boolean }) {
  const { address, at, first, startsLive } = props;
  const { messages, isLive, hasEarlier, earlier, later, streamError, retryStream } = useMessages(
    address,
    first,
    startsLive,
  );
  const sought = useSoughtWords();
  const navigate = useNavigate();
  const scroller = useRef<HTMLDivElement>(null);
  const showLatest = () => (isLive ? scroller.current?.scrollTo({ top: 0 }) : void navigate(pathTo.channel(address)));
  const showLater = () => {
    // Scrolling away from the very end makes the browser keep the reader's place as messages are added below.
    scroller.current?.scrollBy({ top: -2 });
    later.mutate();
  };
  const error = earlier.error ?? later.error;
  return (
    <>
      <div ref={scroller} className={classes.scroller} role="log" aria-label="Messages" tabIndex={0}>
        <div>
          {hasEarlier && (
            <div className={classes.more}>
              <Button
                variant="default"
                size="xs"
                loading={earlier.isPending}
                onClick={() => earlier.mutate(messages[0]!.seq)}
              >
                Earlier messages
              </Button>
            </div>
          )}
          {messages.map((message) => (
            <Message
              key={message.seq}
              message={message}
              isLinked={message.seq === at}
              marks={message.seq === at ? sought : undefined}
            />
          ))}
          {!messages.length && (
            <Empty
              icon={MessagesSquare}
              title={`Nothing has been said in ${address}`}
              description="An agent answers when a route matches the message, such as one from the channel-mention template."
            />
          )}
          {isLive && <Waits address={address} lastSeq={messages.at(-1)?.seq} />}
          {!isLive && (
            <div className={classes.more}>
              <Button variant="default" size="xs" loading={later.isPending} onClick={showLater}>
                Later messages
              </Button>
              <LinkButton size="xs" to={pathTo.channel(address)}>
                Jump to the latest
              </LinkButton>
            </div>
          )}
        </div>
      </div>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {streamError && (
        <Notice
          tone="bad"
          actions={
            <Button variant="default" size="xs" onClick={retryStream}>
              Try again
            </Button>
          }
        >
          {streamError.message}
        </Notice>
      )}
      <Composer address={address} onSent={showLatest} />
    </>
  );
}

interface MessageProps {
  message: MessageDto;
  /** True for the message that the page's address points at. */
  isLinked: boolean;
  marks: readonly string[] | undefined;
}

const Message = memo(function Message({ message, isLinked, marks }: MessageProps) {
  const { kind, author, body, runId, createdAt } = message;
  return (
    <article
      className={classes.message}
      aria-current={isLinked || undefined}
      ref={isLinked ? bringMarkIntoView : undefined}
    >
      <span className={classes.avatar} data-kind={kind} aria-hidden>
        {kind === 'agent' ? <Bot size={15} /> : kind === 'notice' ? <Info size={15} /> : [...author][0]}
      </span>
      <div>
        <header>
          <strong>{author}</strong>
          {kind !== 'person' && <span className={classes.kind}>{kind}</span>}
          <RelativeTime at={createdAt} />
          {runId && <TextLink to={pathTo.run(runId)}>See the run</TextLink>}
        </header>
        <Markdown marks={marks}>{body}</Markdown>
      </div>
    </article>
  );
});
