// A seeded pseudorandom number generator.

export function createPrng(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1)
  const nextFloat = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0
    return (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32
  }
  const nextInteger = (n) => Math.floor(nextFloat() * n)
  const pick = (items) => items[nextInteger(items.length)]
  /** Picks a key of `weights` with probability proportional to its integer weight. */
  const pickWeighted = (weights) =>
    pick(Object.keys(weights).flatMap((key) => Array.from({ length: weights[key] }, () => key)))
  return { nextBoolean: (p) => nextFloat() < p, nextInteger, pick, pickWeighted }
}
