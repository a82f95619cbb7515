// The mod's messages for when the app does not respond. The app supplies all other text.

const NOT_RUN = 'Nothing was run.'
const WORKAROUND = 'Until then, use the Chain tab.'

export const FAILURES = {
  off: `${NOT_RUN} The Chain app is disabled, or not installed for this project. Type \`/mini-app enable chain\`, then send the line again.`,
  unreachable: `${NOT_RUN} Cannot connect to the Chain app. Type \`/mini-app enable chain\` if it is disabled, or else run \`localix-chain doctor\` in a terminal. ${WORKAROUND}`,
  proxied: `${NOT_RUN} The line would have gone through your HTTP proxy. Add \`127.0.0.1\` to \`NO_PROXY\` (to \`no_proxy\`, if that is set), and restart Localix. ${WORKAROUND}`,
  noAction: `${NOT_RUN} The Chain app is older than its plugin, or has not loaded. Run \`localix-chain install\` in a terminal, which updates both. ${WORKAROUND}`,
  tooLong: `${NOT_RUN} The line exceeds 256 KiB, Localix's limit for a request to an app. Put the long text in a file, and name the file in the step.`,
  formatUnknown: (cause: string): string =>
    `The Chain app did not respond (${cause}), so the line may or may not have taken effect. Check the Chain tab or type \`/chain status\` before you send it again. If this keeps happening, run \`localix-chain doctor\` in a terminal.`,
}
