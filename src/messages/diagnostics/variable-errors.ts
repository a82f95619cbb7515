// Messages for the parse errors about variables.
import { formatCode, joinSentences } from '../format/markdown'

const SET_EXAMPLE = '`/chain sh git branch --show-current | /set BRANCH && /deploy $BRANCH`'

const UNDEFINED_REASONS = new Map(
  Object.entries({
    ITEM: 'but is not inside an `/each`, which takes one step or one group. Put parentheses around its steps, as in `/chain sh ls | /each (/review $ITEM && /fix $ITEM)`.',
    ARGUMENTS:
      'which is empty outside a saved or project chain. Replace it with the value, or save the steps with `/chain save <name> <steps>`.',
    CARD_ID: 'which exists only inside `/chain board`.',
    CARD_TITLE: 'which exists only inside `/chain board`.',
    ERROR: 'which exists only in the step or group after `||`.',
  }),
)

export function formatUndefinedVariable({ name, text }: { name: string; text: string }): string {
  const isPrompt = text.startsWith('/') && name !== 'ITEM'
  const reason = /^\d$/.test(name)
    ? 'which bash would expand to nothing. Use `$ARGUMENTS` in a named chain, or single quotes if it is meant for a program such as `awk`.'
    : (UNDEFINED_REASONS.get(name) ?? `before the ${formatCode(`/set ${name}`)} that assigns it.`)
  return joinSentences(
    `${formatCode(text, 60)} has ${formatCode(`$${name}`)}, ${reason}`,
    isPrompt && 'To send it as text, put it in backticks.',
  )
}

export const formatVariableCaseMismatch = (reason: {
  name: string
  expectedName: string
}): string =>
  `${formatCode(`$${reason.name}`)} is not defined, and names are case-sensitive. Write ${formatCode(`$${reason.expectedName}`)}, or rename that variable if the two are meant to differ.`

const VARIABLE_OWNERS = {
  chain: 'Chain defines it',
  bash: 'bash uses it',
  environment: 'the environment already has it',
}

export const formatReservedVariable = (reason: {
  name: string
  owner: keyof typeof VARIABLE_OWNERS
}): string =>
  `\`/set\` cannot assign ${formatCode(reason.name)}: ${VARIABLE_OWNERS[reason.owner]}. Choose another name.`

export const formatInvalidVariableName = ({ text }: { text: string }): string =>
  `\`/set\` needs one name of letters, digits and \`_\`, with no \`$\` and no value, but got ${text ? formatCode(text, 40) : 'none'}. For example: ${SET_EXAMPLE}`

export const formatSetWithoutInput = (): string =>
  `Nothing is piped into \`/set\`, so it has no value to store. Put a step and \`|\` before it, as in ${SET_EXAMPLE}. In a directly typed line \`|\` is text, so start with \`/chain\`.`
