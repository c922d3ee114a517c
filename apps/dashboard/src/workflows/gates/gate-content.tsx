import type { GateDto } from '#sdk';
import { spelledOut } from '#wording';
import { Markdown } from '../../ui/markdown.js';
import { Verbatim } from '../../ui/verbatim.js';
import classes from './gate.module.css';

/** Markdown leaves some of a text out, such as a link's address, so the exact text can be had too. */
export function GateContent({ gate: { step, shown }, isExact }: { gate: GateDto; isExact: boolean }) {
  const text = spelledOut(shown.replaceAll('\r\n', '\n'));
  return (
    <div
      className={classes.content}
      data-exact={isExact || undefined}
      role="group"
      aria-label={`What ${step} shows`}
      tabIndex={0}
    >
      {isExact ? <Verbatim>{text}</Verbatim> : <Markdown>{text}</Markdown>}
    </div>
  );
}
