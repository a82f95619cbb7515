// `/chain save` and `/chain forget`.
import { serializeHeader } from '../language/parser/chain-header'
import {
  CHAIN_STEP_NAMES,
  isChainCommand,
  isOneOf,
  splitFirstWord,
  SUBCOMMANDS,
} from '../language/syntax/command'
import { formatConfirmations } from '../messages/diagnostics/confirmations'
import { replies } from '../messages/user/replies'
import { userErrors } from '../messages/user/user-errors'
import { getSavedChainStore, type PendingRequest } from '../runner/runtime'
import { UserError } from '../shared/user-error'
import { isSavedName } from '../store/saved-chain-format'
import { planLine, requireCompleteNames } from './planning'

function parseChainName(word: string): string {
  if (!word) throw new UserError(userErrors.noName)
  return word.replace(/^\//, '').toLowerCase()
}

const isReservedName = (name: string): boolean =>
  isChainCommand(name) || SUBCOMMANDS.includes(name) || isOneOf(CHAIN_STEP_NAMES, name)

export async function saveChain(pendingRequest: PendingRequest, args: string): Promise<string> {
  const { runtime } = pendingRequest
  const [word, text] = splitFirstWord(args)
  const name = parseChainName(word)
  const names = await requireCompleteNames(pendingRequest)
  const isTaken = names.catalog.has(name) || isReservedName(name)
  if (isTaken && !names.saved.includes(name))
    throw new UserError(userErrors.formatReservedName(name))
  if (!isSavedName(name)) throw new UserError(userErrors.formatInvalidName(word))
  const entryPoint = `/chain save ${name}`
  const plan = await planLine(runtime, names, {
    text,
    parseMode: 'saving',
    entryPoint,
    savingAs: name,
  })
  const warnings = plan.confirmations.filter(({ kind }) => kind === 'lint' || kind === 'shortName')
  if (warnings.length > 0)
    throw new UserError(
      userErrors.formatUnconfirmedSave(
        formatConfirmations(plan.confirmations, plan.steps, entryPoint),
      ),
    )
  const savedChains = getSavedChainStore(runtime)
  const oldChain = await runtime.registry.savedChainQueue.enqueue(() =>
    savedChains.writeChain(name, {
      steps: plan.steps,
      header: serializeHeader({ options: plan.options, isBoard: plan.isBoard === true }),
    }),
  )
  return replies.formatSaved(name, plan, oldChain)
}

export async function forgetChain({ runtime }: PendingRequest, args: string): Promise<string> {
  const name = parseChainName(args)
  const savedChains = getSavedChainStore(runtime)
  return replies.formatForgotten(
    name,
    await runtime.registry.savedChainQueue.enqueue(() => savedChains.removeChain(name)),
  )
}
