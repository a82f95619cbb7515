import stripAnsi from 'strip-ansi'

const getLastFrame = (line: string): string => line.split('\r').findLast(Boolean) ?? ''

/** Removes ANSI sequences, and keeps the last frame of a line that carriage returns redraw. */
export function cleanTerminalText(text: string): string {
  const plainText = stripAnsi(text)
  return plainText.includes('\r') ? plainText.split('\n').map(getLastFrame).join('\n') : plainText
}
