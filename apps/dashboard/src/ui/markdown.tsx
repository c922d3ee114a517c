import { memo } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { OutsideLink } from './links.js';
import { Verbatim } from './text.js';
import classes from './text.module.css';

const PLUGINS = [remarkGfm];

/** Longer text is a log rather than prose, and parsing it would stall the page. */
const LONGEST_PARSED = 32_000;

const Heading: Components['h1'] = ({ children }) => <p className={classes.heading}>{children}</p>;

const COMPONENTS: Components = {
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
  // Loading an image would tell its host who is reading, and could carry data out in its address.
  img: ({ src, alt }) => <OutsideLink href={src}>Image{alt && `: ${alt}`}</OutsideLink>,
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'To do'} />,
  // The text's headings are no part of the page's outline.
  ...Object.fromEntries(['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((tag) => [tag, Heading])),
};

/** Renders untrusted Markdown, such as an agent's. HTML in it stays text. */
export const Markdown = memo(function Markdown({ children }: { children: string }) {
  if (children.length > LONGEST_PARSED) return <Verbatim>{children}</Verbatim>;
  return (
    <div className={classes.markdown}>
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {children}
      </ReactMarkdown>
    </div>
  );
});
