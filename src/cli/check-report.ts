// Prints the result of one of the doctor's checks.
import { getErrorMessage } from '../shared/errors'
import type { Print } from './host'

export type CheckStatus = 'ok' | 'note' | 'FAIL'

export class CheckFailure extends Error {
  constructor(
    message: string,
    readonly fix: string,
  ) {
    super(message)
  }
}

/** An optional feature is unavailable. Does not affect the exit code. */
export class CheckWarning extends Error {}

export const INSTALL_FIX = 'Run localix-chain install.'

export function printFailure(print: Print, name: string, message: string, fix: string): false {
  print(`FAIL  ${name}: ${message}\n      Fix: ${fix}`)
  return false
}

/** `result` resolves to an optional detail for the `ok` line. */
type CheckReporter = (name: string, result: Promise<string | void>) => Promise<CheckStatus>

/** `suggestFix` supplies the fix for an error that is not a CheckFailure. */
export const createCheckReporter =
  (print: Print, suggestFix: (error: unknown) => string): CheckReporter =>
  async (name, result) => {
    try {
      const detail = await result
      print(`ok    ${name}${detail ? ` (${detail})` : ''}`)
      return 'ok'
    } catch (error) {
      if (error instanceof CheckWarning) {
        print(`note  ${name}: ${error.message}`)
        return 'note'
      }
      const fix = error instanceof CheckFailure ? error.fix : suggestFix(error)
      printFailure(print, name, getErrorMessage(error), fix)
      return 'FAIL'
    }
  }
