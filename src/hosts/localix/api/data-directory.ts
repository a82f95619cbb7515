// The app's data directories, for processes that run outside Localix.
import { homedir } from 'node:os'

export const getDataDirectory = (part: 'data' | 'state'): string =>
  `${homedir()}/.localix/mini-apps-data/chain/${part}`
