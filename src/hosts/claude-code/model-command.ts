// Answers a `/model` step, which changes the run's route and never the user's settings.
import type { DirectOutcome } from '../../engine/model/events'
import type { Submission } from '../../engine/model/task'
import { parseCommand } from '../../language/syntax/command'
import type { Api } from './api/types'
import { messages } from './messages'
import type { Session } from './session/session'

/** A choice of Claude Code's that stands for two models. */
const MIXED_MODEL = 'opusplan'
const DEFAULT_MODEL = 'default'
const NOT_FOUND_STATUS = 404

async function listAliases(api: Api): Promise<string[]> {
  const { options = [] } = (await api.config.list()).find(({ key }) => key === 'model') ?? {}
  return options.filter((option) => option !== MIXED_MODEL)
}

/** Costs one request of one token, as Claude Code's own `/model` does for such a name. */
const isKnownToProvider = (api: Api, model: string): Promise<boolean> =>
  api.model.complete({ model, prompt: 'Hi', maxTokens: 1 }).then(
    ({ status }) => status !== NOT_FOUND_STATUS,
    () => false,
  )

async function setModel(
  { options: { api }, routes }: Session,
  model: string,
): Promise<DirectOutcome> {
  const aliases = await listAliases(api)
  const alias = aliases.find((candidate) => candidate === model.toLowerCase())
  if (!alias && !(model && (await isKnownToProvider(api, model))))
    return { kind: 'failed', text: messages.formatUnknownModel(model, aliases) }
  routes.setRoute({ modelId: alias === DEFAULT_MODEL ? '' : (alias ?? model) })
  return { kind: 'succeeded', text: messages.formatModelSet(model) }
}

export async function answerModelCommand(session: Session, submission: Submission): Promise<void> {
  const answer: DirectOutcome =
    submission.purpose === 'step'
      ? await setModel(session, parseCommand(submission.line)?.args ?? '')
      : { kind: 'failed', text: messages.modelOutsideChain }
  session.submissions.setAnswer(session.submissions.addRecord(submission), answer)
}
