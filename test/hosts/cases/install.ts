import { expect } from 'bun:test'
import { requireCapabilities } from '../define-case'

const defineCase = requireCapabilities('cli')

async function expectExitCode(session, command, expected) {
  const { code, text } = await session.runCli(command)
  expect(code, text).toBe(expected)
}

export function defineInstallCases() {
  defineCase('doctor passes without a model turn', async (session) => {
    await expectExitCode(session, 'doctor', 0)
    expect(session.turns).toEqual([])
  })

  defineCase(
    'run starts a chain in a new chat, and --wait gives its exit code',
    async (session) => {
      const runLine = (line) => session.runCli('run', '--cwd', session.directory, '--wait', line)
      const { code, text } = await runLine('--unattended review && /sh pwd > out')
      expect(code, text).toBe(0)
      expect([session.getSkillCalls(), session.readFile('out')]).toEqual([
        ['review'],
        `${session.directory}\n`,
      ])
      expect((await runLine('sh false')).code).toBe(1)
      expect((await runLine('ask Go?')).code).toBe(2)
      expect((await runLine('reveiw')).code).toBe(2)
    },
  )

  requireCapabilities('cli', 'board')("run --chat works that chat's board", async (session) => {
    await session.addCard({ title: 'Sign out' })
    const line = 'board --unattended implement'
    const { code, text } = await session.runCli('run', '--chat', session.chatId, '--wait', line)
    expect(code, text).toBe(0)
    expect((await session.readCards()).map(({ status }) => status)).toEqual(['done'])
  })

  defineCase('uninstall removes Chain, and install restores its saved chains', async (session) => {
    await session.submit('/chain save kept review kept')
    await expectExitCode(session, 'uninstall', 0)
    expect(await session.submit('/chain status')).toContain('Unknown slash command')
    await expectExitCode(session, 'doctor', 1)
    await expectExitCode(session, 'install', 0)
    await expectExitCode(session, 'install', 0)
    await session.runToOutcome('/chain kept')
    expect(session.getSkillCalls()).toEqual(['review kept'])
  })
}
