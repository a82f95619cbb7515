// Documented limits. Lengths are in UTF-16 code units, as Localix counts them.

export const MAX_STEPS = 100
export const MAX_DEPTH = 10
export const MAX_PROJECT_CHAIN_BYTES = 100_000
export const MAX_LINE_LENGTH = 1_000_000
/** Linux limits one argument of a program, and so a `bash -c` command, to 128 KiB. */
export const MAX_SHELL_LENGTH = 131_072
export const MAX_PARAMETERS = 100
export const MAX_CHECKS = 100
export const MAX_OUTPUT_LENGTH = 60_000
export const MAX_REASON_LENGTH = 8_000
export const MAX_MODEL_LINE_LENGTH = 8_000
export const MAX_SAVED_CHAINS = 200
export const MAX_SAVED_NAME_LENGTH = 40
export const MAX_CONSECUTIVE_BLOCKED = 3
export const MAX_SELF_COMMANDS = 100
/** Localix's own limit for a chat's title. */
export const MAX_TITLE_LENGTH = 200
/** Localix's own limit for a webhook prompt. */
export const MAX_WEBHOOK_PROMPT_LENGTH = 65_536
