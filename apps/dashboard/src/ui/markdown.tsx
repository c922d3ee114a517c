import { memo } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { OutsideLink } from './links.js';
import { Marked, splitAtMarks } from './marks.js';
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

/** The part of a node of the rendered tree that marking needs. */
interface TreeNode {
  type: string;
  value?: string;
  children?: TreeNode[];
}

function markWords(node: TreeNode, marks: readonly string[]): TreeNode[] {
  if (node.children) node.children = node.children.flatMap((child) => markWords(child, marks));
  if (node.type !== 'text') return [node];
  return splitAtMarks(node.value ?? '', marks).map(({ text: value, isMatch }) => {
    const text = { type: 'text', value };
    return isMatch ? { type: 'element', tagName: 'mark', properties: {}, children: [text] } : text;
  });
}

interface MarkdownProps {
  children: string;
  /** Words to mark, in lower case. */
  marks?: readonly string[] | undefined;
}

/** Renders untrusted Markdown, such as an agent's. HTML in it stays text. */
export const Markdown = memo(function Markdown({ children, marks }: MarkdownProps) {
  if (children.length > LONGEST_PARSED)
    return (
      <Verbatim>
        <Marked marks={marks}>{children}</Marked>
      </Verbatim>
    );
  const marking = marks?.length ? [() => (tree: TreeNode) => void markWords(tree, marks)] : [];
  return (
    <div className={classes.markdown}>
      <ReactMarkdown remarkPlugins={PLUGINS} rehypePlugins={marking} components={COMPONENTS}>
        {children}
      </ReactMarkdown>
    </div>
  );
});
