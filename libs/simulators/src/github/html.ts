import type { World } from './world.js';

const ATTACHMENT_LINK_SECONDS = 300;

const escaped = (text: string) =>
  text.replace(/[&<>"]/g, (mark) => (mark === '&' ? '&amp;' : `&#${mark.charCodeAt(0)};`));

/** Of all that GitHub renders, only images are simulated. An attachment gets a signed link, and any other keeps its own. */
export function htmlOf(world: World, markdown: string | null): string {
  const shown = (markdown ?? '').replace(/<!--[^]*?-->|`+[^`]*`+/g, '');
  const images = [...shown.matchAll(/!\[[^\]]*\]\(([^\s)]+)\)|<img [^>]*?src="([^"]+)"/g)].map(([, inline, tagged]) => {
    const url = inline ?? tagged ?? '';
    const id = url.split(`${world.origin}/user-attachments/assets/`)[1];
    return `<img src="${escaped(id ? world.storage.linkTo(id, ATTACHMENT_LINK_SECONDS) : url)}" style="max-width: 100%;">`;
  });
  return `<p>${escaped(shown)}</p>${images.join('')}`;
}
