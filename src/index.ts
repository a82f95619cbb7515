import type { Context, Registration } from './hosts/localix/api/sdk'
import { createHooks } from './hosts/localix/handlers/hooks'
import { shutDownApp, startApp } from './hosts/localix/handlers/lifecycle'
import { createModAction } from './hosts/localix/handlers/mod-action'
import { createPickerAction } from './hosts/localix/handlers/picker-action'
import { createTabActions } from './hosts/localix/handlers/tab-actions'
import { createTerminalAction } from './hosts/localix/handlers/terminal-action'
import { createTools } from './hosts/localix/handlers/tools'
import { LOCALIX_TERMS } from './hosts/localix/host-terms'
import { createLocalixRuntime } from './hosts/localix/localix-host'
import { type Platform, systemPlatform } from './hosts/localix/platform'
import { setHostTerms } from './messages/host-terms'

export function register(ctx: Context, platform: Platform = systemPlatform): Registration {
  setHostTerms(LOCALIX_TERMS)
  const runtime = createLocalixRuntime(ctx, platform)
  startApp(runtime)
  return {
    tools: createTools(runtime),
    hooks: createHooks(runtime),
    backend: {
      id: 'chain:runner',
      uiActions: {
        ...createTabActions(runtime),
        command: createModAction(runtime),
        terminal: createTerminalAction(runtime),
        options: createPickerAction(runtime),
      },
      onShutdown: () => shutDownApp(runtime),
    },
  }
}
