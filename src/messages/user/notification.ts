// What the runner reports to the user, in terms that every host can deliver.

export interface Alert {
  /**
   * `pause` needs the user's input, `warning` their attention, and `end` neither.
   * `fault` is a failure of Chain itself.
   */
  kind: 'pause' | 'warning' | 'end' | 'fault'
  /** Unique within a chat. An alert replaces an earlier one with the same key. */
  key: string
  title: string
  body: string
}

export type Notification = { chatId: string; projectId?: string } & (
  | Alert
  /** The pause or wait that the alert with this key reported has ended. */
  | { kind: 'cleared'; key: string }
  /** Markdown for the transcript, which the model does not read. */
  | { kind: 'progress'; body: string }
)
