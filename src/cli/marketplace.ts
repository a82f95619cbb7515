// The manifest of a plugin marketplace that lists Chain alone.
import { description, name, version } from '../../mini-app.json'

export const MARKETPLACE_NAME = 'localix-chain'
export const MARKETPLACE_MANIFEST = '.claude-plugin/marketplace.json'
/** The plugin's name, and its directory in the marketplace. */
export const PLUGIN_NAME = name
export const DEFAULT_OWNER = 'The Chain authors'

export const buildMarketplaceManifest = (ownerName: string): object => ({
  name: MARKETPLACE_NAME,
  owner: { name: ownerName },
  metadata: { description },
  plugins: [{ name, source: `./${name}`, version, description }],
})
