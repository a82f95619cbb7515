// One board run works in a git checkout at a time. An open run holds its claim, also while paused.
import { formatCheckoutClaimed, formatCheckoutUnreadable } from '../messages/user/checkout'
import type { Runner, Runtime } from '../runner/runtime'
import { getErrorMessage, getHostErrorCategory } from '../shared/errors'
import { UserError } from '../shared/user-error'

const listClaimingChatIds = ({ registry }: Runtime, root: string | undefined): string[] =>
  [...registry.checkoutClaims].filter(([, claimed]) => claimed === root).map(([chatId]) => chatId)

/** Returns the root of the chat's checkout, if any, once the claims on it are up to date. */
export async function resolveCheckoutRoot(
  runtime: Runtime,
  chatId: string,
): Promise<string | undefined> {
  const { host, registry } = runtime
  const directory = await host.resolveWorkingDirectory(chatId)
  if (directory === undefined) return undefined
  const root = await host.checkouts?.findRoot(directory).catch((error: unknown) => {
    throw new UserError(formatCheckoutUnreadable(getErrorMessage(error)))
  })
  if (root === undefined) return undefined
  await registry.recovery
  // A deleted chat's run cannot be stopped, so its claim ends here.
  for (const claimingChatId of listClaimingChatIds(runtime, root))
    await host.readChat(claimingChatId).catch((error: unknown) => {
      if (getHostErrorCategory(error) === 'not-found')
        registry.checkoutClaims.delete(claimingChatId)
    })
  return root
}

/** No `await` may come between this check and the start, which replaces `replacedRunners`' runs. */
export function assertCheckoutUnclaimed(
  runtime: Runtime,
  root: string | undefined,
  replacedRunners: readonly Runner[],
): void {
  const otherChatId = listClaimingChatIds(runtime, root).find(
    (chatId) => !replacedRunners.some((runner) => runner.chatId === chatId),
  )
  if (otherChatId) throw new UserError(formatCheckoutClaimed(otherChatId))
}
