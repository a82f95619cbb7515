import { nodeFileSystem } from '../../../src/hosts/node/file-system'
import { bunProcesses } from '../../../src/hosts/node/processes'
import { createShell } from '../../../src/shell/shell'

const shell = createShell(bunProcesses, nodeFileSystem)

export const startShell = (job) => shell.start(job)
export const checkShell = (text) => shell.checkSyntax(text)
