// The playground: a chat, a board and the real tab, on the fake Localix in real time.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { FakeLocalix } from '../fake-localix'
import { loadCommandFile } from '../fake-localix/commands'
import { addCard } from '../fake-localix/kanban'
import { SampleProject } from './sample-project'
import { createScriptedModel, INJECTABLE_FAULTS, SKILLS } from './scripted-model'
import { createBackendClient, startServer } from './server'

const MAX_MESSAGES = 200
const MAX_NOTICES = 8
const CARDS = [
  { title: 'Show the total' },
  { title: 'Do the impossible' },
  { title: 'Send a receipt' },
  { title: 'Tell everyone about it', dependsOn: ['LX-2'] },
]

/** Loads each `/chain` example of docs/recipes.md, titled by its section heading. */
function loadRecipes() {
  const sections = readFileSync(join(import.meta.dir, '../../docs/recipes.md'), 'utf8').split(
    /^## /m,
  )
  return sections.flatMap((section) => {
    const lines = section.match(/^\/chain [^]*?(?=\n(?:\/chain |```))/gm) ?? []
    const [heading] = section.split('\n')
    const formatTitle = (i) =>
      lines.length > 1 ? `${heading} (${i + 1} of ${lines.length})` : heading
    return lines.map((line, i) => ({ title: formatTitle(i), line }))
  })
}

function formatMessage({ id, payload: { role, content, isInternal, uiOnly } }) {
  if (isInternal) return { id, kind: 'hidden', who: 'Hidden prompt', text: content.slice(0, 160) }
  if (uiOnly) return { id, kind: '', who: 'Localix', text: content.replace(/^chain: /, '') }
  if (role === 'user') return { id, kind: 'user', who: 'Prompt', text: content }
  return { id, kind: '', who: 'Scripted model', text: content }
}

function configureHost(host, project) {
  for (const name of host.skills.keys()) if (!name.startsWith('chain:')) host.skills.delete(name)
  for (const [name, description] of Object.entries(SKILLS)) host.skills.set(name, { description })
  const { directory } = project
  host.skills.set('check', loadCommandFile(join(directory, '.claude/commands/check.md'), directory))
  host.outputs.set('diff', () => ({ text: project.runGit('diff') || 'No changes.' }))
  host.turnCost = 0.04
}

/** `thinkMs` is the duration of each model turn. */
export async function openPlayground({ port = 0, thinkMs = 2_000 } = {}) {
  const host = await FakeLocalix.start({ time: 'real', restarts: true })
  const home = host.openChat({ title: 'Shop' })
  const project = new SampleProject(host.projectDir)
  const backend = createBackendClient(host, home)
  const getChat = (id) => host.chats.get(id) ?? home
  const recipeOptions = [{ title: 'Put one in the chat box…', line: '' }, ...loadRecipes()]
  let nextFault

  configureHost(host, project)
  home.agent.modelId = 'large'
  for (const card of CARDS) addCard(home, card)
  host.delays.think = thinkMs
  host.model = createScriptedModel(project, () => {
    const fault = nextFault
    nextFault = undefined
    return fault
  })

  const getPageState = ({ chat }) => ({
    directory: project.directory,
    changes: `Not committed: ${project.listChanges().join(', ') || 'nothing'}`,
    isEnabled: host.app.isEnabled,
    activity: getChat(chat).isBusy ? 'The model is at work…' : '',
    recipes: recipeOptions,
    faults: Object.keys(INJECTABLE_FAULTS).map((name) => ({ name, isNext: name === nextFault })),
    chats: [...host.chats.values()].map(({ id, title, agent }) => ({
      id,
      label: [id, title, agent.modelId].join(' · '),
    })),
    rows: getChat(chat)
      .messages.slice(-MAX_MESSAGES)
      .map(formatMessage)
      .filter(({ text }) => text),
    notices: [
      ...host.problems,
      ...host.notifications.map(({ title, body }) => ({ message: title, detail: body })),
    ]
      .slice(-MAX_NOTICES)
      .toReversed(),
    cards: home.cards.map(({ id, title, status, dependsOn }) => ({
      title: [id, title].join(': '),
      facts: [status.replace('_', ' '), ...dependsOn.map((other) => `after ${other}`)].join(', '),
    })),
  })

  const server = startServer(
    host.app,
    {
      state: getPageState,
      tab: ({ action, payload }) => backend(action, payload),
      type: ({ chat, text }) => host.typeLine(getChat(chat), text),
      stop: ({ chat }) => getChat(chat).stop(),
      card: ({ text }) => addCard(home, { title: text }),
      fault: ({ name }) => (nextFault = name === nextFault ? undefined : name),
      restart: () => host.restart(),
      toggle: () => (host.app.isEnabled ? host.app.disable() : host.app.load()),
      spoil: () => project.introduceBug(),
      tidy: () => project.discardChanges(),
    },
    port,
  )

  async function close() {
    await server.close()
    // Disabling the app kills any running shell step.
    host.app.disable()
    host.close()
  }
  return { url: server.url, host, project, close }
}
