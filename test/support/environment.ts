/** The tests need only Node, so those of the sandbox turn it on themselves. */
export const baseEnvironment = () => ({ PATH: process.env.PATH, PARALLAX_ISOLATION: 'none' });

function assign(variables) {
  for (const name of Object.keys(process.env)) if (!/^(VITEST|TEST)_/.test(name)) delete process.env[name];
  for (const [name, value] of Object.entries(variables)) if (value !== undefined) process.env[name] = value;
}

/** Gives this process the variables that a launched one would have. Returns the function that undoes it. */
export function replaceEnvironment(variables) {
  const before = { ...process.env };
  assign({ ...baseEnvironment(), ...variables });
  return () => assign(before);
}
