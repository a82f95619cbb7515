// Bounded descriptions of a git checkout. Paths and commit subjects are untrusted text.
import * as z from 'zod/mini'

/** A list's length and its first entries. */
export const listExcerptSchema = z.object({ count: z.number(), first: z.array(z.string()) })

/** `branch` is absent for a detached HEAD, and `commit` for an unborn branch. */
const headSchema = z.object({ branch: z.optional(z.string()), commit: z.optional(z.string()) })

export const checkoutSnapshotSchema = z.object({
  head: headSchema,
  /** Alternating paths and digests of the first uncommitted files, separated by NUL. */
  fileDigests: z.string(),
  /** One digest of the uncommitted files that did not fit in `fileDigests`. */
  overflowDigest: z.optional(z.string()),
})

/** The difference between a snapshot and a later state of the checkout. */
export const checkoutChangesSchema = z.object({
  oldHead: headSchema,
  newHead: headSchema,
  /** Each entry is an abbreviated hash and a subject, newest first. */
  commits: listExcerptSchema,
  /** The files that differ between the commits of `oldHead` and `newHead`. */
  committedFiles: listExcerptSchema,
  /** The uncommitted files whose content differs from the snapshot. */
  uncommittedFiles: listExcerptSchema,
  /** The files whose uncommitted changes in the snapshot are gone, and were not committed. */
  revertedFiles: listExcerptSchema,
  /** True if files changed that only the snapshot's `overflowDigest` covers. */
  hasUnlistedChanges: z.boolean(),
})

export type ListExcerpt = z.infer<typeof listExcerptSchema>
export type CheckoutHead = z.infer<typeof headSchema>
export type CheckoutSnapshot = z.infer<typeof checkoutSnapshotSchema>
export type CheckoutChanges = z.infer<typeof checkoutChangesSchema>

export interface CheckoutReader {
  /** Returns the real path of the checkout that contains `directory`, if there is one. */
  findRoot(directory: string): Promise<string | undefined>
  takeSnapshot(root: string): Promise<CheckoutSnapshot>
  /** Without `baseline`, every uncommitted file counts as changed. */
  readChanges(root: string, baseline?: CheckoutSnapshot): Promise<CheckoutChanges>
}

export const hasChanges = (changes: CheckoutChanges): boolean =>
  changes.oldHead.commit !== changes.newHead.commit ||
  changes.oldHead.branch !== changes.newHead.branch ||
  changes.uncommittedFiles.count + changes.revertedFiles.count > 0 ||
  changes.hasUnlistedChanges
