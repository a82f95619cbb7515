// Compiles a chain's source to a `Plan`, or throws a `ParseError` before any step runs.
import {
  EMPTY_HEADER,
  mergeHeaders,
  serializeHeader,
  splitHeaderAndSteps,
} from '../parser/chain-header'
import type { NameResolver, ParseMode } from '../parser/name-resolution'
import type { RunOptions } from '../parser/options'
import { trimSpaces } from '../syntax/command'
import type { Confirmation } from '../syntax/confirmations'
import { MAX_LINE_LENGTH } from '../syntax/limits'
import { ParseError, type TextEdit } from '../syntax/parse-error'
import { assignStepIds, type Step } from '../syntax/steps'
import { analyzeLine } from './analyze'
import { suggestFix } from './suggested-fix'
import type { RunScope } from './variable-usage'

export type { NameResolver, ParseMode }

export interface Plan {
  /** Ids start at 1. Saved and project chains are expanded. */
  steps: Step[]
  options: RunOptions
  /** True if the plan is only to be shown. */
  isDryRun?: boolean
  /** True if a named chain starts with `board`. */
  isBoard?: boolean
  /** Empty if the line can run immediately. */
  confirmations: Confirmation[]
  /** The keys that a resume approves for the project, as passed to `NameResolver.isApproved`. */
  approvals: string[]
}

/** `savingAs` is the name under which the steps will be saved. A reference to it is a cycle. */
export function compilePlan(
  source: string,
  resolver: NameResolver & RunScope,
  mode: ParseMode,
  savingAs?: string,
): Plan {
  if (source.length > MAX_LINE_LENGTH) throw new ParseError({ kind: 'tooLong' })
  const names = savingAs ? { ...resolver, saved: [...resolver.saved, savingAs] } : resolver
  const [header, text] =
    mode === 'typed'
      ? [EMPTY_HEADER, trimSpaces(source)]
      : splitHeaderAndSteps(source, mode === 'saving')
  const buildSuggestedFix = (edits: TextEdit[]): string | undefined => {
    const line = suggestFix(text, edits, names, mode)
    return line && [serializeHeader(header), line].filter(Boolean).join(' ')
  }
  try {
    const analysis = analyzeLine(text, names, mode, savingAs)
    const { steps, confirmations, approvals, edits } = analysis
    // A saved chain stores only its own header, as it stores only the names of other chains.
    const { options, isBoard } = mode === 'saving' ? header : mergeHeaders(header, analysis.header)
    const suggestedFix = buildSuggestedFix(edits)
    const annotated = confirmations.map((confirmation, i) =>
      i === 0 && suggestedFix ? { ...confirmation, suggestedFix } : confirmation,
    )
    const { dryRun: isDryRun, ...runOptions } = options
    return {
      steps: assignStepIds(steps),
      options: runOptions,
      isDryRun,
      isBoard,
      confirmations: annotated,
      approvals,
    }
  } catch (error) {
    if (!(error instanceof ParseError) || !error.edit) throw error
    throw new ParseError({ ...error.details, suggestedFix: buildSuggestedFix([error.edit]) })
  }
}
