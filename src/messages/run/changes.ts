// Describes what a card or a repair changed in the git checkout.
import type { InterruptReason } from '../../engine/model/outcome'
import {
  type CheckoutChanges,
  type CheckoutHead,
  hasChanges,
  type ListExcerpt,
} from '../../shared/checkout'
import { markLineBreaks } from '../../shared/text'
import { pluralize } from '../format/markdown'

/** Formats one untrusted name, such as a path. */
type NameFormatter = (name: string) => string

const MAX_LISTED_NAMES = 10
const SHORT_HASH_LENGTH = 7

function formatExcerpt(
  { count, first }: ListExcerpt,
  formatName: NameFormatter = String,
  maxCount = MAX_LISTED_NAMES,
): string {
  const names = first.slice(0, maxCount).map((name) => formatName(markLineBreaks(name)))
  const omittedCount = count - names.length
  return `${names.join(', ')}${omittedCount > 0 ? ` and ${omittedCount.toLocaleString('en')} more` : ''}`
}

function formatHeadChange(
  { oldHead, newHead, commits }: CheckoutChanges,
  formatName: NameFormatter,
): string | false {
  const formatBranch = ({ branch }: CheckoutHead): string =>
    branch ? formatName(branch) : 'a detached HEAD'
  const formatCommit = ({ commit }: CheckoutHead): string =>
    commit?.slice(0, SHORT_HASH_LENGTH) ?? 'no commit'
  if (oldHead.branch !== newHead.branch)
    return `branch changed from ${formatBranch(oldHead)} to ${formatBranch(newHead)}`
  const isRewound = commits.count === 0 && oldHead.commit !== newHead.commit
  return isRewound && `HEAD moved from ${formatCommit(oldHead)} to ${formatCommit(newHead)}`
}

/** Returns a phrase such as "1 commit: 3f2a1b0 Add totals; changed: total.ts; uncommitted: a.ts". */
export function formatChanges(
  changes: CheckoutChanges | 'unknown',
  formatName: NameFormatter = String,
  maxCount = MAX_LISTED_NAMES,
): string {
  if (changes === 'unknown') return 'changes unknown, since git failed'
  if (!hasChanges(changes)) return 'no changes'
  const formatList = (label: string, excerpt: ListExcerpt): string | false =>
    excerpt.count > 0 && `${label}: ${formatExcerpt(excerpt, formatName, maxCount)}`
  return [
    formatHeadChange(changes, formatName),
    formatList(pluralize(changes.commits.count, 'commit'), changes.commits),
    formatList('changed', changes.committedFiles),
    formatList('uncommitted', changes.uncommittedFiles),
    formatList('earlier uncommitted changes removed', changes.revertedFiles),
    changes.hasUnlistedChanges && 'changes among too many uncommitted files to name',
  ]
    .filter(Boolean)
    .join('; ')
}

export function describeCheckoutPause(
  cause: InterruptReason & { kind: 'uncommitted-changes' | 'card-left-changes' },
): { message: string; quote: string } {
  if (cause.kind === 'uncommitted-changes')
    return {
      message: `The run needs confirmation, since a card could commit or overwrite your uncommitted changes in ${pluralize(cause.files.count, 'file')}. Commit or stash them first, or resume to accept that:`,
      quote: formatExcerpt(cause.files),
    }
  return {
    message: `${cause.cardId} is blocked and left changes that the next card would build on. Commit, move or undo them first:`,
    quote: formatChanges(cause.changes),
  }
}
