// These charts are text with bars beside it. They need no chart library, and a screen reader loses nothing by skipping the bars.
import { Panel } from '../ui/page.js';
import { colourOf, type Tone } from '../ui/status.js';
import { Caption } from '../ui/text.js';
import classes from './report.module.css';

/** The parts of a whole. The caller gives the same figures as text. */
export function StackedBar({ parts }: { parts: { tone: Tone; size: number }[] }) {
  return (
    <div className={classes.stack} aria-hidden>
      {parts.map(({ tone, size }, index) => (
        <span key={index} style={{ flexGrow: size, background: colourOf(tone) }} />
      ))}
    </div>
  );
}

interface BarChartProps {
  title: string;
  definition: string;
  /** The value that fills a bar. By default, the largest. */
  full?: number | undefined;
  bars: { id: string; name: string; value: number | null; text: string | null }[];
}

export function BarChart({
  title,
  definition,
  bars,
  full = Math.max(...bars.map(({ value }) => value ?? 0)),
}: BarChartProps) {
  return (
    <Panel padded>
      <figure className={classes.chart} aria-label={title}>
        <figcaption>
          {title}
          <Caption>{definition}</Caption>
        </figcaption>
        <ul>
          {bars.map(({ id, name, value, text }) => (
            <li key={id}>
              <span>{name}</span> <strong>{text ?? '–'}</strong>
              <div className={classes.track} aria-hidden>
                {!!value && <span style={{ width: `${(100 * value) / full}%` }} />}
              </div>
            </li>
          ))}
        </ul>
      </figure>
    </Panel>
  );
}
