// Converts an error to a user message, for every entry point.
import { getErrorMessage, getHostErrorCategory } from '../../shared/errors'
import { UserError } from '../../shared/user-error'
import { userErrors } from './user-errors'

export function formatError(error: unknown): string {
  if (error instanceof UserError) return error.message
  return (
    getHostErrorCategory(error) ? userErrors.formatUnreachable : userErrors.formatUnexpectedError
  )(getErrorMessage(error))
}
