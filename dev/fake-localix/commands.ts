// Slash command dispatch for the message route, the only route that runs commands.
import { readFileSync } from 'node:fs'

const MAX_STACKED = 5

const SERVER_COMMANDS = new Set(
  'loop agents model output-style help usage recap memory skills mcp plugin mini-app reload-plugins compact init status hooks diff add-dir export'.split(
    ' ',
  ),
)
const WINDOW_COMMANDS = new Set(
  'effort theme plan permissions config clear resume rename rewind copy fork open context'.split(
    ' ',
  ),
)
const ALIASES = new Map(
  Object.entries({
    models: 'model',
    cost: 'usage',
    skill: 'skills',
    'reload-skills': 'reload-plugins',
  }),
)

/** How the success answer of each command that changes something starts. */
const SUCCESS_PREFIXES = {
  compact: 'The next message starts from a compacted view: ',
  export: 'Exported this conversation to ',
  memory: '**Memory** ',
  'mini-app': '**Mini apps** ',
  plugin: '**Plugins** ',
  'reload-plugins': 'Plugins reloaded. ',
}

/** Parses `/name args`. The plugin prefix before the first colon may contain dots. */
function parseCommand(line) {
  const [, rawName, args = ''] =
    /^\/((?:[a-z0-9][\w.-]*:)?[a-z0-9][\w-]*(?::[a-z0-9][\w-]*)*)(?:\s+([^]*))?$/i.exec(line) ?? []
  return rawName && { name: rawName.toLowerCase(), rawName, args }
}

function addCommandOutput(chat, content, tone = 'neutral') {
  const payload = { role: 'assistant', content, uiOnly: true, commandOutput: { tone } }
  return { messageId: chat.addMessage(payload).id }
}

function showCommandResult(chat, { text, tone, notice }) {
  return notice
    ? { messageId: chat.addNotice('session_recap', notice).id }
    : addCommandOutput(chat, text, tone)
}

async function runBuiltinCommand(host, chat, prompt, name, args) {
  if (name === 'init' || (name === 'loop' && !/^list\b/i.test(args)))
    return chat.admitPrompt({ ...prompt, command: name, instruction: `/${name} ${args}` })
  if (name === 'model' && host.models.includes(args)) {
    chat.agent = { ...chat.agent, modelId: args }
    return { messageId: chat.addNotice('model_change', `Model: ${args}`).id }
  }
  if (name === 'model') return addCommandOutput(chat, `No model matching "${args}".`)
  const output = await host.outputs.get(name)?.(args)
  return showCommandResult(chat, {
    text: `${SUCCESS_PREFIXES[name] ?? ''}output of /${name}`,
    ...output,
  })
}

/** Starts a child chat with the expanded skill as a visible prompt. */
function runFork(host, chat, name, instruction) {
  const sourceToolCallId = `skill-fork:${chat.id}:${host.generateId()}`
  chat.openChild({ sessionKind: 'job', sourceToolCallId }).admitPrompt({ content: instruction })
  return addCommandOutput(chat, `Skill \`/${name}\` started in a fork (session \`LOCALIX-…\`).`)
}

function findSkill(host, chat, name) {
  const skill = host.skills.get(name)
  const isInProject = (skill?.projectId ?? chat.projectId) === chat.projectId
  return isInProject && skill?.enabled !== false ? skill : undefined
}

const isStackable = (skill) => skill && skill.userInvocable !== false && !skill.forks

/** Collects stacked skills and plugin commands: `/a /b text` runs both with `text`. */
function collectStackedSkills(host, chat, command) {
  const stack = [command]
  while (stack.length <= MAX_STACKED && isStackable(host.skills.get(command.name))) {
    const next = parseCommand(stack.at(-1).args)
    if (!next || !isStackable(findSkill(host, chat, next.name))) break
    stack.push(next)
  }
  return { names: [...new Set(stack.map(({ name }) => name))], args: stack.at(-1).args }
}

/** Runs a skill. Its embedded shell commands run synchronously within the request. */
async function runSkill(host, chat, prompt, command) {
  const { name } = command
  const skill = host.skills.get(name)
  if (skill.userInvocable === false)
    return addCommandOutput(
      chat,
      `Skill \`/${name}\` is model-only (\`user-invocable: false\`).`,
      'error',
    )
  const { names, args } = collectStackedSkills(host, chat, command)
  const parts = []
  try {
    for (const skillName of names)
      parts.push(
        (await host.skills.get(skillName).expand?.(args)) ?? `/${skillName} ${args}`.trim(),
      )
  } catch (error) {
    return addCommandOutput(chat, `Skill \`/${name}\`: ${error.message}`, 'error')
  }
  const instruction = parts.join('\n\n')
  if (skill.forks) return runFork(host, chat, name, instruction)
  return chat.admitPrompt({ ...prompt, command: name, instruction })
}

/** Runs a mod command or a skill. Localix lists mini app commands but never dispatches them. */
async function runExtensionCommand(host, chat, prompt, command) {
  const { name, rawName, args } = command
  // A command file hides the mod's command of the same name.
  const modCommand =
    findSkill(host, chat, name) && name.includes(':') ? '' : rawName.replace(/^chain:/, '')
  if (host.mods.commands.has(modCommand))
    return addCommandOutput(chat, await host.mods.run(chat, modCommand, args))
  if (host.modCommands.has(rawName)) return addCommandOutput(chat, host.modCommands.get(rawName))
  if (findSkill(host, chat, name)) return runSkill(host, chat, prompt, command)
  return addCommandOutput(chat, `Unknown slash command \`/${name}\`.`, 'error')
}

function runText(chat, prompt) {
  if (!chat.answerQuestion(prompt.content)) return chat.admitPrompt(prompt)
  return { messageId: '', answeredInteraction: true }
}

export const dispatchLine = (host, chat, line, toolSurface) =>
  chat.withSendLock(() => {
    const prompt = { content: line, toolSurface }
    const command = parseCommand(line)
    if (!command) return runText(chat, prompt)
    const name = ALIASES.get(command.name) ?? command.name
    if (SERVER_COMMANDS.has(name)) return runBuiltinCommand(host, chat, prompt, name, command.args)
    if (WINDOW_COMMANDS.has(name))
      return addCommandOutput(chat, `/${name} needs Localix's window.`, 'warning')
    return runExtensionCommand(host, chat, prompt, command)
  })

/** Loads a command file as a skill. Embedded commands must match `allowed-tools`. */
export function loadCommandFile(path, cwd) {
  const [, header, body] = /^---\n([^]*?)\n---\n([^]*)$/.exec(readFileSync(path, 'utf8'))
  const frontMatter = Bun.YAML.parse(header)
  const rules = [...(frontMatter['allowed-tools'] ?? '').matchAll(/Bash\((.*?)(:\*)?\)/g)]
  const runEmbeddedCommand = (pattern, script) => {
    if (
      !rules.some(
        ([, start, isPrefix]) => script === start || (isPrefix && script.startsWith(`${start} `)),
      )
    )
      throw new Error(`Shell command permission check failed for pattern "${pattern}"`)
    const { success, stdout } = Bun.spawnSync(['sh', '-c', `${script} 2>&1`], { cwd })
    if (!success)
      throw new Error(`Shell command failed for pattern "${pattern}": ${String(stdout)}`)
    return String(stdout)
  }
  return {
    description: frontMatter.description,
    disableModelInvocation: frontMatter['disable-model-invocation'],
    expand(args) {
      const text = body.replace(/!`([^`]+)`/g, runEmbeddedCommand)
      if (body.includes('$ARGUMENTS')) return text.replaceAll('$ARGUMENTS', () => args)
      return args ? `${text}\nARGUMENTS: ${args}` : text
    },
  }
}
