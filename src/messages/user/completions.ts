// Completion entries for Chain's steps, saved chains and project chains.
import type { Completion } from '../../language/compiler/completion'
import { parseProjectFile } from '../../language/syntax/project-file'
import { serializeSteps } from '../../language/syntax/serialize'
import type { SavedChain } from '../../language/syntax/steps'
import { joinSentences } from '../format/markdown'

export const STEP_COMPLETIONS: readonly Completion[] = [
  { value: 'chain:say', description: 'Send a prompt to the model' },
  { value: 'chain:sh', description: 'Run a shell command, with no model turn' },
  { value: 'chain:ask', description: 'Wait for your yes or no' },
  { value: 'chain:retry', description: 'Check, repair and check again' },
  { value: 'chain:timeout', description: 'Fail a step that takes longer than a given time' },
  { value: 'chain:each', description: 'Run a step for each line that is piped in' },
  { value: 'chain:set', description: 'Store the piped output as a variable' },
  { value: 'clear', description: 'Continue in a new chat' },
  { value: 'rename', description: 'Give the chat a title' },
  { value: 'effort', description: "Set the model's reasoning effort" },
]

export const SUBCOMMAND_COMPLETIONS: readonly Completion[] = [
  { value: 'status', description: "Show this chat's chain, or how the last one ended" },
  { value: 'stop', description: "End this chat's chain" },
  { value: 'resume', description: 'Continue the paused chain' },
  { value: 'yes', description: "Answer the chain's question with yes" },
  { value: 'no', description: "Answer the chain's question with no" },
  {
    value: 'then',
    description: "Add steps after the chain's last step, or after the current turn",
  },
  { value: 'report', description: 'Show what the last run did, or the nth last' },
  { value: 'edit', description: 'Replace a step of the open run, by its number' },
  {
    value: 'rerun',
    description: 'Repeat the last run, or with --failed its failed items or cards',
  },
  { value: 'list', description: 'Show the open runs of all chats, and the named chains' },
  { value: 'save', description: 'Save a chain under a name' },
  { value: 'forget', description: 'Delete a saved chain' },
  { value: 'board', description: 'Run the steps once for each ready Kanban card' },
  { value: 'help', description: 'Show how to write a chain, and the saved ones' },
]

export const RESUME_COMPLETIONS: readonly Completion[] = [
  { value: 'again', description: 'Run the unfinished step again' },
  { value: 'skip', description: 'Skip the unfinished step' },
  { value: 'next', description: 'Block the current card and take the next' },
  { value: 'yes', description: 'Answer its question with yes' },
  { value: 'no', description: 'Answer its question with no' },
]

export const createSavedCompletion = (
  value: string,
  { header, steps }: SavedChain,
): Completion => ({
  value,
  description: `Saved: ${joinSentences(header, serializeSteps(steps, 'short'))}`,
})

/** The description is that of `file`, or its steps if it has none. Throws if its front matter is invalid. */
export function createProjectCompletion(value: string, file: string): Completion {
  const { description, body } = parseProjectFile(file)
  return { value, description: `Project: ${description || body}` }
}
