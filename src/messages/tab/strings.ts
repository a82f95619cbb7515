// The tab's UI strings. The page bundles this file, so it has no imports.

export const tabStrings = {
  disconnected: 'Lost the connection to Chain',
  noResponse: 'It has not responded for a few seconds.',
  callFailed: 'Check that the app is enabled. The error:',
  stale: 'Below is the last known state.',
  unreadable: 'Cannot show the chain',
  connecting: 'Connecting…',
  controlUnanswered: 'Chain did not respond, so the action may not have taken effect.',
  startUnanswered:
    'Chain did not respond, so this line may or may not have started. Send it again: it will not run twice.',
  duplicateRequest:
    'Chain had already received your earlier line, so this one was not sent. Check the chain, and send this again if you still want it.',
  tooLong: 'This line is too long for the tab, whose limit is 250 KB. Type it in the chat.',
  rerunRequired:
    'You sent a message after this step started. A later step needs its output, so run it again, or stop.',
  againOrSkip:
    'You sent a message after this step started, so you may have completed it yourself. Choose Again or Skip.',
  openChain: 'The open chain is unchanged.',
  earlierStarted: 'Chain accepted the line that you sent. Your later edits were not sent.',
  earlierRejected: 'About the line that you sent:',
  cannotAppendBoard: 'A board run cannot be added to a chain. Let the chain end, or replace it.',
  tooLongToConfirm: 'That is too long to show here in full. To confirm it, type it in the chat.',
  rowNotFound: 'This is no longer in the history.',
  incompleteHistory: 'Parts of this history are missing: it was too long, or the disk was full.',
  failedStep: 'It failed:',
  changed:
    'The chain changed while you wrote this, so it was not sent. Check the chain, and send this again if you still want it.',
  noStep: "This is one of Chain's own commands. Enter runs it immediately, and adds no step.",
  formatReplyHeading: (time: string): string => `Chain's reply at ${time}:`,
  restored: 'This line had been sent, and may have started. Send it again: it will not run twice.',
  pausedMeanwhile: 'The open chain needs your input. Go back to the latest run.',
  starting: 'Sending…',
  stopStart: {
    action: 'stop',
    name: 'Stop',
    description: 'cancels this start, if it is still pending',
  },
  stopOpen: { action: 'stop', name: 'Stop', description: 'ends the open chain' },
  stopped: 'You stopped this line. Send it again to run it.',
  empty: 'No chain in this chat yet',
  formatStartTime: (time: string): string => `An earlier run, started ${time}.`,
  box: {
    idle: { label: 'Start a chain', send: 'Start', hint: 'Enter starts it' },
    held: { label: 'Replace it with another chain', send: 'Replace', hint: 'Enter replaces it' },
    open: { label: 'Add steps at the end', send: 'Add', hint: 'Enter adds them' },
  },
  detail: {
    text: 'Full text',
    reason: 'Full reason',
    output: 'Output',
    more: 'Show more',
    loading: 'Loading…',
    loadFailed: 'Chain did not respond. Close this row and open it again.',
  },
  remove: 'Remove',
  formatRepeatScope: (scope: string): string => `for all ${scope}`,
  formatEarlierRuns: (count: number): string => `Earlier runs (${count})`,
} as const
