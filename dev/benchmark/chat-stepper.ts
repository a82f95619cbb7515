// Advances real-time chats one step at a time, so that measurements can be interleaved.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { FakeLocalix } from '../fake-localix'
import { addCard } from '../fake-localix/kanban'

async function sendRequest(host, method, path, body?) {
  const headers = { 'content-type': 'application/json' }
  const init = { method, headers, body: body && JSON.stringify(body), proxy: false }
  return (await fetch(`${host.baseUrl}/rpc/${path}`, init)).json()
}

export async function readAndWrite(host, chat) {
  await sendRequest(host, 'GET', `sessions/${chat.id}?messageLimit=4`)
  writeFileSync(join(host.home, `${chat.id}.json`), JSON.stringify({ sent: host.sentLines.length }))
}

async function runBaselineHook(host, chat) {
  await readAndWrite(host, chat)
  await sendRequest(host, 'POST', `sessions/${chat.id}/messages`, { prompt: '/build' })
}

/** Baseline for a board: completes a card, reads the board and starts the next card. */
async function runBaselineBoardHook(host, chat) {
  const moveCard = (status) =>
    sendRequest(host, 'PATCH', `kanban/tasks/${chat.cards.at(-1).id}?sessionId=${chat.id}`, {
      status,
    })
  await moveCard('done')
  await sendRequest(host, 'GET', `kanban/board?sessionId=${chat.id}`)
  await moveCard('in_progress')
  await runBaselineHook(host, chat)
}

/** The minimal hand-off without Chain: one read, one write and one submission. */
export const BASELINE = { line: '/build', onEnd: runBaselineHook }
export const BOARD_BASELINE = { line: '/build', onEnd: runBaselineBoardHook }

export const repeatStep = (stepText, times) => Array(times).fill(stepText).join(' && ')

export class ChatStepper {
  #chatStates = new Map()

  static async start(options = {}) {
    return new ChatStepper(await FakeLocalix.start({ time: 'real', ...options }))
  }

  constructor(host) {
    this.host = host
    host.delays = { start: 1, think: 0, teardown: 0, read: 0 }
    // Exit on a pause, which would otherwise block the benchmark forever.
    host.onAlert = ({ message, detail }) => {
      console.error(`${message}\n${detail?.slice(0, 300)}`)
      process.exit(1)
    }
    host.onSend = (chat) => (this.#chatStates.get(chat).sentAt = performance.now())
    host.onRunEnd = (chat) => {
      const steppedChat = this.#chatStates.get(chat)
      steppedChat.endedAt = performance.now()
      void steppedChat.onEnd?.(host, chat)
    }
    host.model = (turn) => {
      const steppedChat = this.#chatStates.get(turn.chat)
      steppedChat.ended = Promise.withResolvers()
      steppedChat.turnStarted.resolve(turn)
      return steppedChat.ended.promise
    }
  }

  /** Types `line` in a new chat and waits for its first turn. */
  async openChat({ line, onEnd, reply, rows = 0, cards = 0 }) {
    const chat = this.host.openChat()
    for (let i = 0; i < rows; i++)
      chat.addMessage({ role: i % 2 ? 'assistant' : 'user', content: 'word '.repeat(60) })
    for (let i = 0; i < cards; i++) addCard(chat, { description: 'word '.repeat(20) })
    const steppedChat = { onEnd }
    this.#chatStates.set(chat, steppedChat)
    const waitForTurn = (trigger) => {
      steppedChat.turnStarted = Promise.withResolvers()
      void trigger()
      return steppedChat.turnStarted.promise
    }
    const typeLine = (text) => waitForTurn(() => this.host.typeLine(chat, text))
    const finishTurn = () => steppedChat.ended.resolve(reply)
    /** Ends the turn and awaits the next. Returns the ms from turn end to submission. */
    const advanceStep = async () => (
      await waitForTurn(finishTurn),
      steppedChat.sentAt - steppedChat.endedAt
    )
    return { chat, turn: await typeLine(line), typeLine, advanceStep, finishTurn }
  }

  /** Waits until `chat` is idle, then deletes it. */
  async deleteChat({ chat }) {
    while (chat.isBusy) await Bun.sleep(1)
    this.host.deleteChat(chat)
    this.#chatStates.delete(chat)
  }

  close() {
    this.host.onAlert = () => {}
    this.host.app.disable()
    this.host.close()
  }
}
