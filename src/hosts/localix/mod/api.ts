// The part of the mods API that the mod uses. The mod runs in QuickJS, with I/O only through
// `$`.

export interface Response {
  status: number
  text: string
}

export interface ModApi {
  command: {
    register(spec: { name: string; description: string; argumentHint: string }): Promise<void>
  }
  session: { id(): Promise<string> }
  env: { get(name: string): Promise<string | undefined> }
  fs: { read(path: string): Promise<string> }
  http: {
    fetch(
      url: string,
      init?: { method: string; headers: Record<string, string>; body: string },
    ): Promise<Response>
  }
}

export interface CommandEvent {
  command: string
  args: string
}

export interface CommandResponse {
  text: string
}

export interface HookRegistrar {
  (
    event: 'session.start',
    hook: ($: ModApi, event: unknown, next: (event: unknown) => unknown) => unknown,
  ): void
  (
    event: 'command.run',
    matcher: { command: string },
    hook: ($: ModApi, event: CommandEvent) => CommandResponse | Promise<CommandResponse>,
  ): void
}
