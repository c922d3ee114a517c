import { createParallax } from '#sdk';

let invited = 0;

export const codeIn = (url) => new URL(url).hash.replace('#code=', '');

export function invite(admin, role, fields = {}) {
  const name = `Person ${++invited}`;
  return admin.invitePerson({ body: { name, email: `person${invited}@acme.example`, role, ...fields } });
}

/** Invites a person and follows their link. `key` is their session, as a bearer key, and `api` a client with it. */
export async function signedInPerson({ url: baseUrl }, admin, role, fields = {}) {
  const { person, url } = await invite(admin, role, fields);
  const { id: sessionId, key } = await createParallax({ baseUrl }).signIn({ body: { code: codeIn(url) } });
  return { ...person, sessionId, key, api: createParallax({ baseUrl, apiKey: key }) };
}

/** Signs in as the dashboard does. Returns the options by which `product.http` calls as that browser. */
export async function browserOf(product, body) {
  const answer = await product.http('POST', '/v1/sign-in/browser', { key: null, body });
  const setCookie = answer.headers.get('set-cookie');
  return { key: answer.body.token, headers: { cookie: setCookie.split(';')[0] }, setCookie };
}
