import type { RequestHandler } from 'express';

/** Replaces a part of the HTML pages that a later handler sends. It is for libraries whose template has no option for that. */
export function editedPages(part: string | RegExp, replacement: string): RequestHandler {
  return (_request, response, next) => {
    const send = response.send.bind(response);
    response.send = (body: unknown) =>
      send(typeof body === 'string' && /^\s*<!/.test(body) ? body.replace(part, replacement) : body);
    next();
  };
}
