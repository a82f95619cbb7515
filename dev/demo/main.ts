// `npm start`: runs example chains on the built app and prints the transcript.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { FakeLocalix } from '../fake-localix'
import { replyWith } from '../fake-localix/chat'
import { addCard } from '../fake-localix/kanban'

const TOUR = [
  ['A chain that succeeds', '/chain diff | /review && /commit'],
  ['A step that fails pauses the chain', '/build && /test && /deploy'],
  ['Where does it stand?', '/chain status'],
  ['Continuing', '/chain resume'],
  [
    'A real check, a repair, and a question for you',
    '/chain retry 3 /sh grep hello greeting.txt || /fix && /ask Ship it? && /deploy',
  ],
  ['Your answer', '/chain yes'],
  ['What happened?', '/chain report'],
]

const host = await FakeLocalix.start()
const chat = host.openChat()
const greeting = join(host.projectDir, 'greeting.txt')
writeFileSync(greeting, 'helo\n')
addCard(chat, { title: 'Add a login page' })
addCard(chat, { title: 'Remember the session', dependsOn: ['LX-1'] })
host.skills.set('check', {})
host.outputs.set('diff', () => ({ text: '+ export const greeting = "hello"' }))
host.confirm = ({ command }) => (
  printLine('confirm', `${command} (the simulated user says yes)`),
  true
)

const failedCommands = new Set()
host.model = async (turn) => {
  const [name] = turn.typed.split(/\s/)
  const requestedCommand = /^run (.+)/.exec(turn.typed)?.[1]
  if (requestedCommand) return (await turn.call('chain_run', { command: requestedCommand })).content
  if (['/test', '/check'].includes(name) && !failedCommands.has(name)) {
    failedCommands.add(name)
    return replyWith('One test fails.\nChain step failed: login.test.ts is red')
  }
  if (name === '/fix') return (writeFileSync(greeting, 'hello\n'), 'Fixed the spelling.')
  const data = /<(?:data|task)-.*>\n(.*)/.exec(turn.text)?.[1]
  return data ? `Done, having read: ${data}` : 'Done.'
}

function printLine(speaker, text) {
  const indented = text.replaceAll(/\n+/g, `\n${' '.repeat(10)}`)
  console.log(`  ${speaker.padEnd(8)}${indented}`)
}

/** Returns `[speaker, text]` for a message. Strips the plugin prefix from mod output. */
function formatMessage({ role, content, isInternal, commandOutput, systemNotice }) {
  if (isInternal) return ['chain →', '(a hidden prompt for the model)']
  if (role === 'user') return undefined
  if (!commandOutput && !systemNotice) return ['model', content]
  return content.startsWith('chain: ') ? ['chain', content.slice(7)] : ['localix', content]
}

const printedIds = new Set()

/** Prints the messages of all chats that have not been printed yet. */
function printNewMessages() {
  for (const one of host.chats.values()) {
    let prompt = ''
    for (const { id, payload } of one.messages) {
      if (payload.role === 'user') prompt = payload.content
      if (printedIds.has(id) || !payload.content) continue
      printedIds.add(id)
      const [speaker, text] = formatMessage(payload, prompt) ?? []
      if (speaker) printLine(speaker, text)
    }
  }
}

/**
 * Prints under the send lock, so that a submission appears after the output that preceded it.
 */
const printInOrder = (speaker, text) =>
  void chat.withSendLock(() => (printNewMessages(), printLine(speaker, text)))
const { start: startShell } = host.platform.shell
host.platform.shell.start = (job) => (printInOrder('chain $', job.text), startShell(job))
host.onSend = (_chat, line) => printInOrder('chain →', line)
host.onAlert = ({ message }) => printInOrder('notice', message)

async function runLine(line) {
  printLine('you', line)
  void host.typeLine(chat, line)
  await host.advanceTime(120_000)
  printNewMessages()
}

const lines = Bun.argv.slice(2)
console.log(`The app and its mod are the real build. Localix and the model are scripted fakes.
The skills are /${[...host.skills.keys()].filter((name) => !name.startsWith('chain:')).join(' /')}.
/test and /check fail the first time. "run <command>" makes the model call chain_run.
/sh is your real bash, in a scratch directory that is removed afterwards.`)
for (const [title, line] of lines.length > 0 ? lines.map((one) => ['Your line', one]) : TOUR) {
  console.log(`\n${title}`)
  await runLine(line)
}
if (lines.length === 0)
  console.log("\nTry your own: npm start -- '/chain retry 3 /test || /fix && /commit'")
host.close()
