// The integration fixture: a fake Localix with the built app, one chat, and test helpers.
import { afterEach, expect } from 'bun:test'
import { join } from 'node:path'
import { FakeLocalix } from '../../dev/fake-localix'
import { replyWith } from '../../dev/fake-localix/chat'

const openHosts = []

/** Removes data block tags, whose random IDs could match a short search string. */
const stripDataTags = (text) => text.replace(/<\/?(?:data|task)-[\w-]+>/g, '')

/**
 * Call once per test file. Closes the hosts after each test, and fails the test if a hook threw
 * or was slow, or the app logged an error.
 */
export function registerFixtureCleanup() {
  afterEach(() => {
    const hosts = openHosts.splice(0)
    for (const host of hosts) host.close()
    expect(hosts.flatMap((host) => host.appErrors)).toEqual([])
  })
}

export async function createFixture(options = {}) {
  const host = await FakeLocalix.start(options)
  openHosts.push(host)
  const chat = host.openChat()
  const onPrompt = (prefix, handler) => {
    const previousHandler = host.model
    host.model = (turn) =>
      (turn.hidden ? stripDataTags(turn.typed).includes(prefix) : turn.typed.startsWith(prefix))
        ? handler(turn)
        : previousHandler(turn)
  }
  const typeLine = async (line, targetChat = chat) => {
    void host.typeLine(targetChat, line)
    await host.advanceTime()
  }
  const runCommand = async (line, targetChat = chat) => {
    let id
    void host.typeLine(targetChat, line).then(({ messageId }) => (id = messageId))
    await host.advanceTime()
    return targetChat.messages
      .find((message) => message.id === id)
      ?.payload.content.replace(/^chain: /, '')
  }
  return {
    host,
    chat,
    typeLine,
    /** Handles visible prompts that start with `prefix`, and hidden ones that contain it. */
    onPrompt,
    /** Like `onPrompt`, but skips hidden prompts, which also contain the step's text. */
    onVisiblePrompt: (prefix, handler) => {
      const previousHandler = host.model
      host.model = (turn) => (turn.typed.startsWith(prefix) ? handler(turn) : previousHandler(turn))
    },
    /** Types a command and returns its output, ignoring later messages. */
    runCommand,
    getStatus: (targetChat = chat) => runCommand('/chain status', targetChat),
    /** Returns the lines that the app printed to the transcript through its mod. */
    getPrintedLines: () => host.sentToMod.map(({ line }) => line.replace('/chain --print ', '')),
    statePath: join(host.getChatDirectory(chat.id), 'chain.json'),
    getSentLines: (targetChat = chat) =>
      host.sentLines.filter((one) => one.chat === targetChat).map(({ line }) => line),
    getLastReply: (targetChat = chat) =>
      targetChat.messages.findLast(({ payload }) => payload.role === 'assistant').payload.content,
    findTurn: (prefix) => host.turns.findLast(({ typed }) => typed.startsWith(prefix)),
    getReports: () =>
      host.turns.filter(({ typed }) => typed.startsWith('[External')).map(({ text }) => text),
    getNotices: () => host.alerts.map(({ message, detail }) => [message, detail].join('\n')),
    invokeAction: async (action, payload) => {
      const answer = host.app.invokeAction(action, payload, chat)
      await host.advanceTime()
      return answer
    },
    /** Blocks the first matching turn until the returned function is called. */
    blockTurn: (prefix) => {
      const gates = [Promise.withResolvers()]
      const [{ resolve }] = gates
      onPrompt(prefix, () => gates.pop()?.promise)
      return (ending) => (resolve(ending), host.advanceTime())
    },
    /** Blocks the next request whose route contains `part`. Returns a release function. */
    blockRequest: (part) => {
      const gates = [Promise.withResolvers()]
      const [{ resolve }] = gates
      const previousHandler = host.interceptRequest
      host.interceptRequest = async (route, forwardRequest) => {
        if (route.includes(part)) await gates.pop()?.promise
        return previousHandler(route, forwardRequest)
      }
      return () => (resolve(), host.advanceTime())
    },
    /** Makes the model call `chain_run` for each of `calls` in one turn. Returns the results. */
    callChainRun: async (...calls) => {
      const results = []
      onPrompt('go', async (turn) => {
        for (const call of calls)
          results.push(
            await turn.call('chain_run', typeof call === 'string' ? { command: call } : call),
          )
      })
      await typeLine('go')
      return results
    },
  }
}

export const failWith = (reason, needsInput) => async (turn) => {
  await turn.call('chain_fail', { reason, needsInput })
}

export function expectToContainAll(text, ...parts) {
  for (const part of parts) expect(text).toContain(part)
}

/** Handles the next request whose route contains `part`, and delays its response by `ms`. */
export function delayResponse(host, part, ms, answer = (response) => response) {
  const previousHandler = host.interceptRequest
  host.interceptRequest = async (route, forwardRequest) => {
    if (!route.includes(part)) return previousHandler(route, forwardRequest)
    host.interceptRequest = previousHandler
    const response = await forwardRequest()
    await host.sleep(ms)
    return answer(response)
  }
}

/** Scripts a reply with the success line of `step`, which a hidden report prompt lacks. */
export const succeedWith = (fixture, step, words) => () =>
  replyWith(`${words}\n\n${/Chain step succeeded: \w+/.exec(fixture.findTurn(step).text)[0]}`)
