// Serializes steps to chain syntax.
import { SAY_COMMAND } from './command'
import { serializeDuration, serializeOptions } from './option-table'
import type { Step } from './steps'

/** `exact` keeps the `chain:` prefix of step names, and puts each block on its own line. */
export type SerializationStyle = 'short' | 'exact'

const LINE_END = /[\n\r\u0085\u2028\u2029]/

const formatCommand = (name: string, text: string): string =>
  text ? `/${name} ${text}` : `/${name}`

/** True if a `/retry` at the end of `step` would parse the following `op` as its own. */
function capturesOperator(step: Step | undefined, op: string | undefined): boolean {
  if (!step) return false
  if (step.kind === 'each' || step.kind === 'timeout')
    return step.steps.length === 1 && capturesOperator(step.steps[0], op)
  if (step.kind !== 'retry') return false
  return (
    op === '|' ||
    (op === '||' && (step.repair.length === 0 || capturesOperator(step.repair.at(-1), op)))
  )
}

export function serializeStep(step: Step, style: SerializationStyle): string {
  const prefix = style === 'exact' ? 'chain:' : ''
  if (step.kind === 'command')
    return step.line.startsWith(`/${SAY_COMMAND}`) ? step.line.replace('chain:', prefix) : step.line
  if (step.kind === 'window') return formatCommand(step.name, step.text)
  if (step.kind === 'saved') return formatCommand(step.name, step.args)
  if ('text' in step) return formatCommand(prefix + step.kind.replace('shell', 'sh'), step.text)
  return serializeBranch(step, style, prefix)
}

function serializeBranch(
  step: Step & { kind: 'group' | 'block' | 'retry' | 'each' | 'timeout' },
  style: SerializationStyle,
  prefix: string,
): string {
  if (step.kind === 'retry') {
    const repair = step.repair.map((child, i): Step => (i ? child : { ...child, op: '||' }))
    return `/${prefix}retry ${step.limit} ${serializeOptions('retry', step)}${serializeSteps([...step.check, ...repair], style)}`
  }
  const body = serializeSteps(step.steps, style)
  if (step.kind === 'timeout')
    return `/${prefix}timeout ${serializeDuration(step.durationMs)} ${body}`
  if (step.kind !== 'each') return step.kind === 'block' && style === 'exact' ? body : `(${body})`
  if (step.over === 'cards') return body
  return `/${prefix}each ${serializeOptions('each', step)}${step.steps.length === 1 ? body : `(${body})`}`
}

/** After a multiline step, an operator must start a line to be recognized. */
function endsWithMultilineStep(step: Step | undefined): boolean {
  if (!step || step.kind === 'group' || step.kind === 'block') return false
  if (step.kind === 'retry') return endsWithMultilineStep(step.repair.at(-1) ?? step.check.at(-1))
  if (step.kind === 'each' || step.kind === 'timeout')
    return endsWithMultilineStep(step.steps.at(-1))
  return LINE_END.test(serializeStep(step, 'short'))
}

function formatSeparator(previous: Step, step: Step, style: SerializationStyle): string {
  const isNewLine = style === 'exact' && (previous.kind === 'block' || step.kind === 'block')
  if (isNewLine && step.op === '&&') return '\n'
  return `${endsWithMultilineStep(previous) ? '\n' : ' '}${step.op} `
}

export function serializeSteps(steps: readonly Step[], style: SerializationStyle): string {
  const parts = steps.map((step, i) => {
    const previous = steps[i - 1]
    const text = serializeStep(step, style)
    const separatorText = previous ? formatSeparator(previous, step, style) : ''
    return separatorText + (capturesOperator(step, steps[i + 1]?.op) ? `(${text})` : text)
  })
  return parts.join('')
}
