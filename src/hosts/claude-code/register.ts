// The hooks module. Claude Code reads its source, and accepts `$` only as `$.noun.method(…)` or as
// the argument of a function in this file. So it gives the bundle closures.
import type { Api, On } from './api/types'
import { Plugin } from './plugin'

let plugin: Plugin | undefined

function createApi($: Api): Api {
  return {
    command: {
      list: () => $.command.list(),
      register: (spec) => $.command.register(spec),
      run: (call) => $.command.run(call),
    },
    config: { list: () => $.config.list() },
    fs: {
      read: (path, options) => $.fs.read(path, options),
      write: (path, text) => $.fs.write(path, text),
      rename: (oldPath, newPath) => $.fs.rename(oldPath, newPath),
      remove: (path) => $.fs.remove(path),
      list: (path) => $.fs.list(path),
      exists: (path) => $.fs.exists(path),
      stat: (path) => $.fs.stat(path),
    },
    model: { complete: (request) => $.model.complete(request) },
    process: {
      hookEnv: () => $.process.hookEnv(),
      run: (argv, options) => $.process.run(argv, options),
      open: (request) => $.process.open(request),
      send: (request) => $.process.send(request),
      end: (request) => $.process.end(request),
      read: (request) => $.process.read(request),
      signal: (request) => $.process.signal(request),
      close: (request) => $.process.close(request),
    },
    prompt: { submit: (prompt) => $.prompt.submit(prompt) },
    session: {
      id: () => $.session.id(),
      messages: () => $.session.messages(),
      root: () => $.session.root(),
      info: () => $.session.info(),
      usage: (options) => $.session.usage(options),
    },
    tool: {
      register: (spec) => $.tool.register(spec),
      list: () => $.tool.list(),
      check: (call) => $.tool.check(call),
      call: (call) => $.tool.call(call),
    },
    turn: { abort: (request) => $.turn.abort(request) },
    ui: {
      ask: (question, options) => $.ui.ask(question, options),
      log: (text, options) => $.ui.log(text, options),
      notify: (text) => $.ui.notify(text),
      status: (text) => $.ui.status(text),
    },
  }
}

export function register(on: On, options: Record<string, unknown>): void {
  // Localix Studio beta.30 also loads this plugin, with no timers. There the mini app is Chain.
  if (typeof setTimeout === 'undefined') return
  let isStepHookRegistered = false
  on('session.start', async ($, event, next) => {
    plugin = new Plugin(createApi($), options, event.isInteractive)
    await plugin.start()
    return next(event)
  })
  on(
    'command.run',
    ($, event, next) => plugin?.runCommand(createApi($), event, next) ?? next(event),
  )
  on('prompt.submit', (_, event, next) => plugin?.submitPrompt(event, next) ?? next(event))
  on('tool.call', ($, event, next) => plugin?.callTool(createApi($), event, next) ?? next(event))
  on('session.compact', (_, event, next) => plugin?.compactSession(event, next) ?? next(event))
  on('skill.prompt', { frontmatter: { context: 'fork' } }, async (_, event, next) => {
    const { text } = await next(event)
    return { text: plugin?.renderSkill(event, text) ?? text }
  })
  on('turn.start', (_, event, next) => {
    plugin?.startTurn(event)
    // Every chunk of a response passes through this hook, so it is added only when it is needed.
    if (plugin?.hasRouteOverride && !isStepHookRegistered) {
      isStepHookRegistered = true
      on('turn.step', async function* (_api, stepEvent, nextStep) {
        return yield* nextStep(plugin?.routeRequest(stepEvent) ?? stepEvent)
      })
    }
    return next(event)
  })
  on('classic.Stop', (_, event, next) => {
    plugin?.recordStop(event)
    return next(event)
  })
  on('classic.StopFailure', async (_, event, next) => {
    await plugin?.recordFailure(event)
    return next(event)
  })
  on('turn.complete', async ($, event, next) => {
    const notice = await plugin?.completeTurn(createApi($), event)
    const result = await next(event)
    return notice ? { ...result, text: notice } : result
  })
  on('session.append', { door: 'queue' }, (_, event, next) => {
    for (const { text = '' } of event.message.content) plugin?.recordQueuedPrompt(text)
    return next(event)
  })
  on('session.append', { door: 'command' }, async ($, event, next) => {
    await plugin?.endCommand(createApi($))
    return next(event)
  })
  on('session.state', async ($, event, next) => {
    await plugin?.changeState(createApi($), event.status)
    return next(event)
  })
  on('session.stop', (_, event, next) => {
    plugin?.stopSession()
    return next(event)
  })
  on('session.end', async (_, event, next) => {
    await plugin?.endSession()
    return next(event)
  })
}
