// Lookups in `State.tasks`, the one table of tasks. All other fields refer to a task by its id.
import { isRunning } from './run'
import type { ModelCommand, State } from './state'
import type { Submission, Task } from './task'

export const findTask = ({ tasks }: State, taskId: string | undefined): Task | undefined =>
  tasks.find(({ id }) => id === taskId)

export function findSubmission(state: State, taskId: string | undefined): Submission | undefined {
  const task = findTask(state, taskId)
  return task?.kind === 'submit' ? task : undefined
}

export const getActiveTask = (state: State): Task | undefined => findTask(state, state.activeTaskId)

export const getActiveSubmission = (state: State): Submission | undefined =>
  findSubmission(state, state.activeTaskId)

/** The current attempt's last submission, once that is no longer the active task. */
export const getLastSubmission = (state: State): Submission | undefined =>
  findSubmission(state, state.run?.lastSubmissionId)

/** Adds `task` to the table unless it is there, and returns its id. */
export function storeTask(state: State, task: Task): string {
  if (!state.tasks.includes(task)) state.tasks = [...state.tasks, task]
  return task.id
}

export function setActiveTask(state: State, task: Task): void {
  state.activeTaskId = storeTask(state, task)
}

/** The active task, then the cleanup tasks, then the detached tasks from oldest to newest. */
export function listPendingTasks(state: State): Task[] {
  const detachedIds = state.detachedTasks.map(({ taskId }) => taskId)
  return [state.activeTaskId, ...state.cleanupTaskIds, ...detachedIds].flatMap(
    (taskId) => findTask(state, taskId) ?? [],
  )
}

export const listPendingSubmissions = (state: State): Submission[] =>
  listPendingTasks(state).filter((task) => task.kind === 'submit')

export function removeUnreferencedTasks(state: State): void {
  const referenced = new Set([...listPendingTasks(state), getLastSubmission(state)])
  state.tasks = state.tasks.filter((task) => referenced.has(task))
}

/** The model commands that have not been submitted. */
export function listWaitingCommands(state: State): ModelCommand[] {
  const { commands } = state
  const isFirstSubmitted = getActiveSubmission(state)?.purpose === 'command' || commands[0]?.result
  return commands.slice(isFirstSubmitted ? 1 : 0)
}

export const isBusy = (state: State): boolean =>
  isRunning(state.run) || listPendingTasks(state).length > 0
