// A fake Localix with Chain, and programs that run beside it while its virtual clock advances.
import { SUPPORTED_VERSION } from '../../../src/hosts/localix/api/discovery'
import { createFixture } from '../fixture'
import { CLI, runProgram } from './helpers'

export async function createTerminal() {
  const fixture = await createFixture()
  const { host } = fixture
  host.routes['GET /health'] = () => [200, { productId: 'localix-api', version: SUPPORTED_VERSION }]
  const runInTerminal = async (argv) => {
    const result = runProgram(argv, host.home)
    while (!(await Promise.race([result, Bun.sleep(20)]))) await host.advanceTime(100)
    return result
  }
  return {
    ...fixture,
    runInTerminal,
    runChain: (...args) => runInTerminal(['node', CLI, 'run', ...args]),
    getAllLines: () => host.sentLines.map(({ line }) => line),
  }
}
