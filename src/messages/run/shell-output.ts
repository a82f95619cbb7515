// A shell command's output in a reason and in the status.
import type { ShellOutput } from '../../shared/shell'
import { cleanTerminalText } from '../../shared/terminal-text'
import { takeTail, truncateMiddle } from '../../shared/text'
import { formatCodeBlock } from '../format/markdown'

const LAST_LINE_COUNT = 5
const MAX_LAST_LINE_LENGTH = 200

/**
 * Returns the start and the end of both streams and the log's path, within `maxLength`. A short
 * stream leaves more for the other.
 */
export function formatShellExcerpt(
  { stdout, stderr, logPath }: ShellOutput,
  maxLength: number,
): string {
  const logLine = logPath === undefined ? '' : `Output log: ${logPath}`
  const available = maxLength - logLine.length - 2
  const plainStdout = cleanTerminalText(stdout).trimEnd()
  const stderrLength = Math.max(Math.floor(available / 2), available - plainStdout.length)
  const stderrExcerpt = truncateMiddle(stderr.trimEnd(), stderrLength)
  const stdoutExcerpt = truncateMiddle(plainStdout, available - stderrExcerpt.length)
  return [stdoutExcerpt, stderrExcerpt, logLine].filter(Boolean).join('\n')
}

export const selectLastLines = (output: string): string =>
  output
    .split('\n')
    .filter((line) => line.trim())
    .slice(-LAST_LINE_COUNT)
    .map((line) =>
      line.length > MAX_LAST_LINE_LENGTH ? `…${takeTail(line, MAX_LAST_LINE_LENGTH)}` : line,
    )
    .join('\n')

export const formatRunningOutput = (lastLines: string): string =>
  lastLines && `Latest output:\n\n${formatCodeBlock(lastLines)}`
