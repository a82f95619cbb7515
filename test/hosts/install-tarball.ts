import { join } from 'node:path'

const ROOT = join(import.meta.dir, '../..')

/** Packs the built project, installs the tarball under `home`, and returns the path of `localix-chain`. */
export async function installTarball(home) {
  const { stdout } = await Bun.$`npm pack --silent --ignore-scripts --pack-destination ${home}`
    .cwd(ROOT)
    .quiet()
  const tarball = join(home, String(stdout).trim().split('\n').at(-1))
  await Bun.$`npm install --global --offline --prefix ${home}/npm ${tarball}`.quiet()
  return join(home, 'npm/bin/localix-chain')
}
