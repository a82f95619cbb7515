// Error helpers for every layer.
import type * as z from 'zod/mini'

export const getErrorMessage = (error: unknown): string =>
  error instanceof Error ? error.message : String(error)

export const getErrorCode = (error: unknown): unknown =>
  error instanceof Error && 'code' in error ? error.code : undefined

function describeExpected(issue: z.core.$ZodIssue | undefined): string {
  if (issue?.code === 'invalid_value')
    return issue.values.map((value) => JSON.stringify(value)).join(' or ')
  return issue?.code === 'invalid_type' ? issue.expected : 'another value'
}

/** Describes the first validation issue, such as "expected string at messages.0.id". */
export function describeMismatch({ issues: [issue] }: z.core.$ZodError): string {
  return `expected ${describeExpected(issue)} at ${issue?.path.join('.') || 'the top level'}`
}

/**
 * `transient`: a retry may succeed. `not-found`: the chat or the board does not exist.
 * `conflict`: a write was based on an outdated read.
 */
export type HostErrorCategory = 'transient' | 'not-found' | 'conflict' | 'other'

/** A call to the host failed. */
export class HostError extends Error {
  constructor(
    message: string,
    readonly hostErrorCategory: HostErrorCategory,
  ) {
    super(message)
  }
}

/** Not `instanceof`: after a reload, `error` may come from another instance of this module. */
export const getHostErrorCategory = (error: unknown): HostErrorCategory | undefined =>
  (error as Partial<HostError> | undefined)?.hostErrorCategory

export const isTransientError = (error: unknown): boolean =>
  getHostErrorCategory(error) === 'transient'
