// The part of the driver that the real Localix and the fake share: both serve the same HTTP API.
import { Session } from './session'

function convertRow({ id, payload }) {
  const role = payload.commandOutput ? 'command' : payload.systemNotice ? 'notice' : payload.role
  return { id, role, text: payload.content.replace(/^chain: /, ''), payload }
}

/** A subclass sets `chatId` and `projectId`, and implements `request(path, body, method)`. */
export class LocalixSession extends Session {
  readChat = (chatId = this.chatId) => this.request(`/sessions/${chatId}?messageLimit=500`)

  readTranscript = async (chatId) => (await this.readChat(chatId)).messages.map(convertRow)

  postMessage(prompt) {
    const toolSurface = { capabilities: ['workbench-ui'] }
    return this.request(`/sessions/${this.chatId}/messages`, { prompt, toolSurface })
  }

  /** Returns the row that the send's `messageId` names. */
  async submitAndReadRow(line) {
    const { messageId } = await this.postMessage(line)
    return (await this.readTranscript()).find(({ id }) => id === messageId)
  }

  async submit(line) {
    const row = await this.submitAndReadRow(line)
    return row?.role === 'command' ? row.text : undefined
  }

  async listChildChats() {
    const { sessions } = await this.request('/sessions')
    return sessions.filter(({ parentSessionId }) => parentSessionId === this.chatId)
  }

  /** Waits until the model has had `turnCount` turns and the last reply is stored. */
  waitForIdle(turnCount) {
    return this.waitUntil(`the chat is idle after ${turnCount} turns`, async () => {
      if (this.turns.length < turnCount) return false
      const { isRunning, queuedMessages } = await this.readChat()
      return !isRunning && queuedMessages.length === 0 && this.readChat()
    })
  }

  addCard(fields) {
    return this.request(`/kanban/tasks?sessionId=${this.chatId}`, { status: 'ready', ...fields })
  }

  async readCards() {
    return (await this.request(`/kanban/board?sessionId=${this.chatId}`)).tasks
  }
}
