// Collects the inputs of a plan from the host, the disk and bash.
import {
  type Card,
  findDependencyCycle,
  listRemainingCards,
  selectNextCard,
} from '../engine/model/cards'
import {
  compilePlan,
  type NameResolver,
  type ParseMode,
  type Plan,
} from '../language/compiler/compile'
import type { RunScope } from '../language/compiler/variable-usage'
import { mayStartTurn, parseCommandName } from '../language/syntax/command'
import { ParseError } from '../language/syntax/parse-error'
import { getLeaves } from '../language/syntax/steps'
import { formatParseError } from '../messages/diagnostics/confirmations'
import { formatUnmetDependencies, userErrors } from '../messages/user/user-errors'
import { requireBoard } from '../runner/card-executor'
import {
  getApprovalStore,
  getSavedChainStore,
  type PendingRequest,
  type Runtime,
} from '../runner/runtime'
import { retryTransient } from '../runner/timing'
import { getErrorMessage, getHostErrorCategory } from '../shared/errors'
import { ReadCache } from '../shared/read-cache'
import { UserError } from '../shared/user-error'
import { ProjectChainIndex } from '../store/project-chains'
import { getRequestChat } from './pending-requests'

export type ResolvedNames = NameResolver &
  RunScope & { catalogError?: string; fileCache: ReadCache }

/** Stands for a named chain whose file has not been read yet. */
const UNREAD_CHAIN = '/help'

/** The steps as the user typed them. `entryPoint` is the command that preceded them. */
export interface LineInput {
  text: string
  parseMode: ParseMode
  entryPoint: string
  savingAs?: string
  embedSteps?: RunScope['embedSteps']
}

export async function resolveNames(pendingRequest: PendingRequest): Promise<ResolvedNames> {
  const { runtime, chatId } = pendingRequest
  const { host } = runtime
  const { projectId } = await getRequestChat(pendingRequest)
  const savedChains = getSavedChainStore(runtime)
  const approvals = getApprovalStore(runtime)
  const [catalogResult, root] = await Promise.all([
    retryTransient(host.clock, () => host.listCommands(projectId)).then(
      (catalog) => ({ catalog, isCatalogComplete: true }),
      (error: unknown) => ({
        catalog: host.builtinCommands,
        isCatalogComplete: false,
        catalogError: getErrorMessage(error),
      }),
    ),
    host.resolveWorkingDirectory(chatId),
  ])
  const projectChains = await ProjectChainIndex.loadIndex(host.files, root)
  const fileCache = new ReadCache()
  return {
    ...catalogResult,
    fileCache,
    isShellDisabled: !host.settings.shell,
    saved: await savedChains.listNames(),
    loadSaved: (name) =>
      fileCache.getValue(`saved ${name}`, () => savedChains.readChain(name), {
        steps: [{ id: 0, op: '&&', kind: 'command', line: UNREAD_CHAIN }],
      }),
    isEnvironmentVariable: (name) =>
      fileCache.getValue(`variable ${name}`, () => host.shell.hasVariable(name), false),
    project: projectChains.names,
    loadProject: (name) =>
      fileCache.getValue(`project ${name}`, () => projectChains.readChain(name), UNREAD_CHAIN),
    isApproved: (key) =>
      fileCache.getValue(`approval ${key}`, () => approvals.isApproved(projectId, key), true),
  }
}

export async function requireCompleteNames(pendingRequest: PendingRequest): Promise<ResolvedNames> {
  const names = await resolveNames(pendingRequest)
  if (names.catalogError) throw new UserError(userErrors.formatUnreachable(names.catalogError))
  return names
}

export async function checkShells({ host }: Runtime, { steps }: Plan): Promise<void> {
  const texts = new Set(
    getLeaves(steps).flatMap((step) => (step.kind === 'shell' ? [step.text] : [])),
  )
  if (texts.size > 0 && !host.settings.shell) throw new UserError(userErrors.shellDisabled)
  for (const text of texts) {
    const error = await host.shell.checkSyntax(text)
    if (error)
      throw new UserError(
        error.kind === 'no-bash'
          ? userErrors.noBash
          : userErrors.formatShellSyntaxError(text, error.message),
      )
  }
}

export function convertParseError<T>(parse: () => T): T {
  try {
    return parse()
  } catch (error) {
    throw error instanceof ParseError ? new UserError(formatParseError(error.details)) : error
  }
}

/** Without the catalog, a named chain compiles to the command that could shadow it, and would never run. */
function checkNamedChains({ catalogError, saved, project }: ResolvedNames, plan: Plan): void {
  if (!catalogError) return
  const chainNames = new Set([...saved, ...project])
  const hasUnresolvedChain = getLeaves(plan.steps).some(
    (step) => step.kind === 'command' && chainNames.has(parseCommandName(step.line)),
  )
  if (hasUnresolvedChain) throw new UserError(userErrors.formatUnreachable(catalogError))
}

export async function planLine(
  runtime: Runtime,
  names: ResolvedNames,
  { text, parseMode, entryPoint, savingAs, embedSteps }: LineInput,
): Promise<Plan> {
  try {
    const plan = await names.fileCache.evaluate(() =>
      compilePlan(text, { ...names, embedSteps }, parseMode, savingAs),
    )
    checkNamedChains(names, plan)
    runtime.host.validateSteps?.(plan.steps)
    await checkShells(runtime, plan)
    const first = plan.confirmations.find(({ kind }) => kind === 'unchecked')
    const confirmations = plan.confirmations.map((confirmation) =>
      confirmation === first ? { ...confirmation, errorMessage: names.catalogError } : confirmation,
    )
    return { ...plan, confirmations }
  } catch (error) {
    throw error instanceof ParseError
      ? new UserError(formatParseError(error.details, entryPoint))
      : error
  }
}

/** Returns the board's cards. Throws if no step starts a turn or no card can be started. */
export async function fetchBoardCards(
  { runtime: { host }, chatId }: PendingRequest,
  { steps }: Plan,
  selectCards = (cards: Card[]): Card[] => cards,
): Promise<Card[]> {
  if (!host.board)
    throw new UserError(userErrors.formatUnsupported('`/chain board`', 'Kanban board'))
  if (
    !getLeaves(steps).some(
      (step) => step.kind === 'command' && mayStartTurn(host.builtinCommands, step.line),
    )
  )
    throw new UserError(userErrors.boardWithoutModel)
  const board = requireBoard(host)
  const cards = await retryTransient(host.clock, () => board.listCards(chatId)).then(
    selectCards,
    (error: unknown) => {
      throw getHostErrorCategory(error) === 'not-found' ? new UserError(userErrors.noKanban) : error
    },
  )
  const remainingCards = listRemainingCards(cards)
  if (selectNextCard(cards, remainingCards)) return cards
  throw new UserError(
    remainingCards.length > 0
      ? formatUnmetDependencies(remainingCards, findDependencyCycle(cards))
      : userErrors.noReadyCard,
  )
}

export const planRequest = async (pendingRequest: PendingRequest, line: LineInput): Promise<Plan> =>
  planLine(pendingRequest.runtime, await resolveNames(pendingRequest), line)
