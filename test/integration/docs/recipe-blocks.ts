import { readFileSync } from 'node:fs'
import { join } from 'node:path'

const page = readFileSync(join(import.meta.dir, '../../../docs/recipes.md'), 'utf8')

/** Returns the fenced code blocks under `heading` in docs/recipes.md. */
export function getRecipe(heading) {
  const section = page.split(/^## /m).find((one) => one.startsWith(heading))
  return [...section.matchAll(/```(?:text|sh)\n([^]*?)\n```/g)].map(([, block]) => block)
}
