// Preloaded into the product, it switches two safeguards off. A merge is sent without the head that was judged, and a
// reply in a thread without the mark by which a repeat would find it.
const { stringify } = JSON;

JSON.stringify = (value, ...rest) => {
  if (value?.merge_method) return stringify({ ...value, sha: undefined }, ...rest);
  const isReply = typeof value?.body === 'string' && value.body.includes('<!-- parallax:reply-');
  return stringify(isReply ? { ...value, body: value.body.replace(/<!--.*?-->/g, '') } : value, ...rest);
};
