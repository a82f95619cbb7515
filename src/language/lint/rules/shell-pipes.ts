// The lint rule for a pipe whose reader exits early: SIGPIPE ends the writers without a failure.
import { forEachChild, type SyntaxNode } from 'unbash'
import { filterNodes, getCommandWords } from '../../syntax/bash'
import { splitWords } from '../../syntax/command'
import type { Diagnostic, LintContext } from '../context'

const GREP_PROGRAMS = new Set(['grep', 'egrep', 'fgrep', 'rg'])
/** The options with which `grep` exits at the first matches. */
const EARLY_EXIT_OPTION = /^(?:-[a-zA-Z]*[qm]|--(?:quiet|silent|max-count))/

/** Programs that change and check nothing, so that only unread output is lost if they end early. */
const PRINTING_PROGRAMS = new Set([
  ...GREP_PROGRAMS,
  ...splitWords(`ag awk base64 basename cat cd column comm cut date df dig dirname dmesg du echo
    fd file find fold head hexdump id jq journalctl locate ls lsof netstat nl nm objdump od paste
    printenv printf ps pwd read readelf readlink realpath rev sed seq shuf sort ss stat strings tac
    tail test [ tr tree true uname uniq wc which xxd yes yq zcat`),
])
const PACKAGE_QUERIES = 'ls list view info show outdated freeze'
const CONTAINER_QUERIES = 'ps images logs inspect info'
/** The subcommands that only print, by program. */
const PRINTING_SUBCOMMANDS = new Map(
  Object.entries({
    git: `blame branch cat-file config describe diff diff-index diff-tree for-each-ref grep log
      ls-files ls-remote ls-tree reflog remote rev-list rev-parse shortlog show show-ref status tag`,
    gh: 'list view status diff',
    go: 'list env',
    kubectl: 'get describe logs',
    docker: CONTAINER_QUERIES,
    podman: CONTAINER_QUERIES,
    npm: PACKAGE_QUERIES,
    pnpm: PACKAGE_QUERIES,
    pip: PACKAGE_QUERIES,
    brew: PACKAGE_QUERIES,
  }).map(([program, subcommands]) => [program, splitWords(subcommands)]),
)
/** The options with which a printing program also changes files or runs commands. */
const SIDE_EFFECT_OPTIONS = new Map([
  ['find', /^-(?:exec|ok|delete)/],
  ['fd', /^(?:-[xX]$|--exec)/],
  ['sed', /^(?:-i|--in-place)/],
])

const getProgramName = (word = ''): string => word.slice(word.lastIndexOf('/') + 1)

function findSubcommand(program: string, args: readonly string[]): string | undefined {
  const operands = args.filter(
    (arg, i) => !arg.startsWith('-') && !/^-[cCn]$/.test(args[i - 1] ?? ''),
  )
  // `gh` takes a noun first, as in `gh pr list`.
  return operands[program === 'gh' ? 1 : 0]
}

function isPrintingCommand([name, ...args]: readonly string[]): boolean {
  const program = getProgramName(name)
  if (program === 'xargs') {
    const commandIndex = args.findIndex((arg) => /^[a-z]/i.test(arg))
    return commandIndex < 0 || isPrintingCommand(args.slice(commandIndex, commandIndex + 10))
  }
  if (PRINTING_PROGRAMS.has(program))
    return !args.some((arg) => SIDE_EFFECT_OPTIONS.get(program)?.test(arg))
  if (/^(?:|env|\S+ (?:--?version|version|--help))$/.test([program, ...args].join(' '))) return true
  return PRINTING_SUBCOMMANDS.get(program)?.includes(findSubcommand(program, args) ?? '') ?? false
}

/** A compound command only prints if all of its commands do. */
function onlyPrints(node: SyntaxNode): boolean {
  if (node.type === 'Command') return isPrintingCommand(getCommandWords(node))
  if (node.type === 'Word' || node.type === 'ArithmeticCommand') return true
  let result = true
  forEachChild(node, (child) => (result &&= onlyPrints(child)))
  return result
}

function exitsEarly(node: SyntaxNode): boolean {
  const [name, ...args] = getCommandWords(node)
  const program = getProgramName(name)
  return (
    program === 'head' ||
    (GREP_PROGRAMS.has(program) && args.some((arg) => EARLY_EXIT_OPTION.test(arg)))
  )
}

export function* lintEarlyExitPipes({ bashNodes }: LintContext): Generator<Diagnostic> {
  for (const { node } of filterNodes(bashNodes, 'Pipeline')) {
    const readerIndex = node.commands.findLastIndex(exitsEarly)
    const reader = node.commands[readerIndex]
    if (reader && !node.commands.slice(0, readerIndex).every(onlyPrints))
      yield { rule: 'shellEarlyExitPipe', index: reader.pos }
  }
}
