const WORDS = `the a of and when after with fails shows returns customer basket checkout login total discount payment
  service staging order invoice refund search release trace timeout cache retry export report account address shipping
  price currency token session image upload mobile email queue index migration permission locale coupon webhook`.split(
  /\s+/,
);

/** Random numbers and text that are the same in every run. */
export function seeded(seed) {
  let state = seed;
  const next = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  /** Earlier entries are picked more often, as with real words and labels. */
  const pick = (list) => list[Math.floor(next() ** 2 * list.length)];
  const words = (least, most) =>
    Array.from({ length: least + Math.floor(next() ** 3 * (most - least)) }, () =>
      next() < 0.1 ? `w${Math.floor(20_000 ** next())}` : pick(WORDS),
    ).join(' ');
  return { next, pick, words };
}
