import type { Runtime } from '../../../runner/runtime'
import type { Session } from '../session/session'

/** What a hook handler works with. There is one for each session id. */
export interface HandlerContext {
  session: Session
  runtime: Runtime
}
