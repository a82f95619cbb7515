// Messages about a board run's git checkout.
import type { Run } from '../../engine/model/run'
import { formatCode } from '../format/markdown'

export const formatCheckoutClaimed = (chatId: string): string =>
  `A board run in the chat ${chatId} is using this git checkout, and two runs would commit each other's edits. Wait for it to end, or type \`/chain stop\` in that chat.`

export const formatCheckoutUnreadable = (errorMessage: string): string =>
  `Git cannot read this project's repository: ${formatCode(errorMessage, 600)}`

/** For a stop: what becomes of the edits of card `cardId`, and how to run it again. */
export const formatStoppedCardAdvice = ({ checkout }: Run, cardId: string): string =>
  `Its edits, if any, stay in the working directory${checkout ? ', and `/chain report` lists them' : ''}. To run it again, move ${cardId} to ready and start the board again.`
