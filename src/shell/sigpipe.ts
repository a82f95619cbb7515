// Rewrites a script so that a command that SIGPIPE ends does not fail its pipeline. `pipefail`
// cannot exempt one exit code, and `!`, `if` and `&&` read the status before any trap can change it.
import {
  type CommandExpansionPart,
  forEachChild,
  parse,
  type Pipeline,
  type Script,
  type SyntaxNode,
} from 'unbash'

/**
 * A pipeline's writer runs in a subshell, whose exit trap turns 141 into 0. `writer || …` would
 * disable `set -e` inside the writer. The `echo` fails only if the reader has exited, so a script
 * that returns 141 for a reason of its own still fails.
 */
const WRITER_PREFIX = `{ trap '[ $? != 141 ] || (echo) 2>/dev/null || exit 0' EXIT; ( `
const WRITER_SUFFIX = ' ) }'

/** Builtins that print the state of the calling shell, which a nested subshell does not have. */
const STATE_BUILTINS = new Set(['jobs', 'trap'])

interface TextEdit {
  start: number
  end: number
  text: string
}

const createInsertion = (offset: number, text: string): TextEdit => ({
  start: offset,
  end: offset,
  text,
})

function wrapWriters({ commands, operators }: Pipeline): TextEdit[] {
  return commands.slice(0, -1).flatMap((writer, index) => {
    if (writer.type === 'Command' && STATE_BUILTINS.has(writer.name?.value ?? '')) return []
    // `|&` redirects stderr after the writer's own redirections.
    const redirection = operators[index] === '|&' ? ' 2>&1' : ''
    return [
      createInsertion(writer.pos, WRITER_PREFIX),
      createInsertion(writer.end, redirection + WRITER_SUFFIX),
    ]
  })
}

/** In backticks with escapes, positions index the decoded `source`, so all of it is replaced. */
function rewriteBackticks(
  { pos, end }: CommandExpansionPart,
  script: Script,
  source: string,
): TextEdit[] {
  const rewritten = rewriteScript(script, source)
  if (rewritten === source) return []
  const escaped = rewritten.replaceAll('\\', '\\\\').replaceAll('`', '\\`')
  return [{ start: pos + 1, end: end - 1, text: escaped }]
}

function rewriteScript(script: Script, source: string): string {
  const edits: TextEdit[] = []
  const visitNode = (node: SyntaxNode): void => {
    // The positions in a partial tree are unreliable.
    if (node.type === 'Script' && node.errors?.length) return
    if (node.type === 'Pipeline') for (const edit of wrapWriters(node)) edits.push(edit)
    if (node.type === 'CommandExpansion' && node.script?.source !== undefined)
      edits.push(...rewriteBackticks(node, node.script, node.script.source))
    else forEachChild(node, visitNode)
  }
  visitNode(script)
  let rewritten = ''
  let offset = 0
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    rewritten += source.slice(offset, start) + text
    offset = end
  }
  return rewritten + source.slice(offset)
}

/** Adds no line break, so bash's line numbers stay correct. */
export const tolerateSigpipe = (text: string): string =>
  text.includes('|') ? rewriteScript(parse(text), text) : text
