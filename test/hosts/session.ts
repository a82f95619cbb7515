// The driver interface. A case gets one Session: a project directory, a chat and a scripted model.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

/** The skills of every session, with extra front matter and body. */
const SKILLS = {
  review: {},
  commit: {},
  fix: {},
  deploy: {},
  implement: {},
  audit: { frontMatter: 'context: fork' },
  // Each expansion of this user-only skill creates one file, which `countShipExpansions` counts.
  ship: {
    frontMatter: 'disable-model-invocation: true\nallowed-tools: Bash(mktemp:*)',
    body: '!`mktemp ship.XXXXXX`',
  },
}

const findLastMatch = (text, pattern) => [...text.matchAll(pattern)].at(-1)

/**
 * A driver extends this class, passes each model turn to `runTurn`, and implements:
 * - `submit(line)`: enters a line as the user, and returns its immediate answer, if any
 * - `waitUntil(description, condition)`: returns the first truthy value of `condition`
 * - `readTranscript()`: `[{ role, text }]`, where the role of a command's output is `command`
 * - `interruptTurn()`, `restartHost()`, `answerConfirmation(isConfirmed)`, `stopSubagent()`, `close()`
 */
export class Session {
  /** Every model turn so far: `{ prompt, skill, chatId, modelId, effort }`. */
  turns = []
  #scripts = []
  #successLines = new Map()
  #transcriptIndex = 0

  constructor(directory) {
    this.directory = directory
    this.skillPaths = Object.entries(SKILLS).map(([name, { frontMatter = '', body = '' }]) => {
      const path = `.claude/skills/${name}/SKILL.md`
      const header = `name: ${name}\ndescription: The ${name} skill\n${frontMatter}`
      this.writeFile(path, `---\n${header}\n---\nSkill call: ${name}[$ARGUMENTS]\n${body}\n`)
      return [name, join(directory, path)]
    })
  }

  writeFile(path, text) {
    mkdirSync(dirname(join(this.directory, path)), { recursive: true })
    writeFileSync(join(this.directory, path), text)
  }

  /** Returns undefined if `path` does not exist. */
  readFile(path) {
    const absolutePath = join(this.directory, path)
    return existsSync(absolutePath) ? readFileSync(absolutePath, 'utf8') : undefined
  }

  countShipExpansions = () =>
    readdirSync(this.directory).filter((name) => name.startsWith('ship.')).length

  /**
   * Scripts the turns whose prompt contains `text`: one of `replies` for each, in order. Other turns
   * succeed. A reply is a string, which gets the success line appended, `{ text }`, which does not,
   * `{ error: 'usage-limit' | 'bad-key' }`, or a function of the turn that returns one of these.
   * Such a function can use `turn.callTool(name, input)` and `turn.startSubagent({ cost, isHung })`.
   */
  scriptModel(text, ...replies) {
    this.#scripts.push({ text, replies })
  }

  scriptSkill(name, ...replies) {
    this.scriptModel(`Skill call: ${name}[`, ...replies)
  }

  /** Blocks the next turn of skill `name` until `release(reply)` is called. */
  blockSkill(name) {
    const { promise, resolve: release } = Promise.withResolvers()
    let hasStarted = false
    this.scriptSkill(name, () => ((hasStarted = true), promise))
    return { release, waitForStart: () => this.waitUntil(`/${name} starts`, () => hasStarted) }
  }

  /** Returns `{ text }` or `{ error }`. */
  async runTurn(turn) {
    const [, name, args] = findLastMatch(turn.prompt, /Skill call: (\w+)\[([^]*?)\]/g) ?? []
    const [requestedLine] = findLastMatch(turn.prompt, /Chain step succeeded: [\w-]+/g) ?? []
    if (requestedLine) this.#successLines.set(turn.chatId, requestedLine)
    this.turns.push({ ...turn, skill: name && `${name} ${args}`.trim() })
    const script = this.#scripts.find(
      ({ text, replies }) => replies.length > 0 && turn.prompt.includes(text),
    )
    const entry = script?.replies.shift()
    const successLine = this.#successLines.get(turn.chatId)
    const reply =
      (typeof entry === 'function' ? await entry({ ...turn, successLine }) : entry) ?? 'Done.'
    return typeof reply === 'string' ? { text: `${reply}\n\n${requestedLine ?? ''}`.trim() } : reply
  }

  /** The skills that reached the model, each with its arguments. */
  getSkillCalls = () => this.turns.map(({ skill }) => skill).filter(Boolean)

  findTurn = (text) => this.turns.findLast(({ prompt }) => prompt.includes(text))

  waitForTurn = (text) => this.waitUntil(`a prompt contains "${text}"`, () => this.findTurn(text))

  /** Waits for the next output that reports a pause or the end of a run, and returns its text. */
  async waitForOutcome() {
    return this.waitUntil('the chain pauses or ends', async () => {
      const rows = await this.readTranscript()
      const index = rows.findIndex(
        ({ role, text }, rowIndex) =>
          rowIndex >= this.#transcriptIndex &&
          role === 'command' &&
          /^\*\*(Paused|Finished|Ended|Failed)/.test(text),
      )
      if (index < 0) return undefined
      this.#transcriptIndex = index + 1
      return rows[index].text
    })
  }

  /** Submits `line`, and returns the next pause or end after it. */
  async runToOutcome(line) {
    this.#transcriptIndex = (await this.readTranscript()).length
    await this.submit(line)
    return this.waitForOutcome()
  }
}
