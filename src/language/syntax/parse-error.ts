// The reasons for which a line is rejected. Their text is in `messages/diagnostics`.
import type { Confirmation } from './confirmations'
import type { OptionOwner } from './option-table'
import type { Parameter } from './steps'

export interface UnlistedName {
  name: string
  suggestion?: string
}

type PlainErrorKind =
  | 'noSteps'
  | 'tooLong'
  | 'tooLongExpanded'
  | 'tooManySteps'
  | 'tooDeep'
  | 'shellTooLarge'
  | 'hiddenPrefix'
  | 'unclosedFrontMatter'
  | 'invalidParameterList'
  | 'unclosedGroup'
  | 'nestedChain'
  | 'eachWithoutSlash'
  | 'eachWithoutWork'
  | 'noCheck'
  | 'noBody'
  | 'noTimeoutBody'
  | 'timeoutOnQuestion'
  | 'eachWithoutInput'
  | 'setWithoutInput'
  | 'storedDryRun'
  | 'invalidTitle'
  | 'noCommand'
  | 'severalCommands'
  | 'chainCommand'

/** Kinds whose `text` is the invalid part of the line. */
type TextErrorKind =
  | 'notACommand'
  | 'leadingOperator'
  | 'invalidListLine'
  | 'quotedName'
  | 'unspacedOperator'
  | 'invalidVariableName'
  | 'afterGroup'
  | 'invalidFrontMatter'
  | 'unknownFrontMatterKey'
  | 'invalidParameterName'
  | 'invalidCount'
  | 'invalidEffort'
  | 'clearWithText'
  | 'repeatedOption'

type NameErrorKind =
  | 'notAStep'
  | 'controlAlias'
  | 'windowOnly'
  | 'needsText'
  | 'noPipeConsumer'
  | 'pipeEndsEarly'
  | 'missingChain'
  | 'notWholeLine'
  | 'bareShellCommand'

export type ParseErrorReason =
  | { kind: PlainErrorKind }
  | { kind: TextErrorKind; text: string }
  | { kind: NameErrorKind; name: string }
  | ({ kind: 'unknownName' | 'unknownChainCommand' } & UnlistedName)
  | { kind: 'stacksSkills'; name: string; stackedName: string }
  | { kind: 'variableCaseMismatch'; name: string; expectedName: string }
  | { kind: 'unusedArguments' | 'undefinedVariable'; name: string; text: string }
  | { kind: 'reservedVariable'; name: string; owner: 'chain' | 'bash' | 'environment' }
  | { kind: 'unknownOption'; owner: OptionOwner; text: string }
  | { kind: 'invalidCost' | 'invalidTime'; name: string; text: string }
  /** `text` is the argument or its name, and `parameters` are those of the chain `name`. */
  | {
      kind: 'missingArgument' | 'extraArgument' | 'unknownArgument' | 'repeatedArgument'
      name: string
      text: string
      parameters: readonly Parameter[]
    }
  /** A lint warning in a chain file. */
  | { kind: 'lint'; warning: Confirmation & { kind: 'lint' } }
  | { kind: 'cycle'; names: string[] }

export type ParseErrorDetails = ParseErrorReason & {
  /** The saved or project chain that contains the error. */
  chainName?: { name: string; isProject: boolean }
  /** The line of the project chain's file, from 1. */
  lineNumber?: number
  /** A corrected line that is known to compile, without the leading `/chain`. */
  suggestedFix?: string
}

/** Replaces the range from `from` up to `to` with `insert`. */
export interface TextEdit {
  from: number
  to: number
  insert: string
}

export class ParseError extends Error {
  constructor(
    readonly details: ParseErrorDetails,
    readonly edit?: TextEdit,
  ) {
    super(details.kind)
  }
}

/** Returns `error` with `lineNumber`, unless it has one or is no `ParseError`. */
export function addLineNumber(error: unknown, lineNumber: number | undefined): unknown {
  if (!(error instanceof ParseError) || !lineNumber || error.details.lineNumber) return error
  return new ParseError({ ...error.details, lineNumber }, error.edit)
}
