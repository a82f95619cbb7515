import { expect, test } from 'bun:test'
import { isValidBash } from '../../../src/language/syntax/bash'
import { listShellVariables } from '../../../src/language/syntax/shell-variables'

test.each([
  [`echo $A "$B" '$C' \\$D \${E%.ts} # $F`, ['A', 'B', 'E']],
  ['echo "$(cat "$A")" `echo $B`', ['A', 'B']],
  ['cat <<EOF\n$A\nEOF\ncat <<"EOF"\n$B\nEOF', ['A']],
  [`awk '{ print $1 }' "$2"`, ['2']],
  ['greet() { echo "$1 $A"; }; greet you', ['A']],
  ['set -- a b; echo "$1"', []],
  ['set -eu; echo "$1"', ['1']],
])('%j expands %j', (command, expected) => {
  expect(listShellVariables(command).expanded.map(({ name }) => name)).toEqual(expected)
})

test.each([
  ['A=1; B=2 make; export C=3 D', ['A', 'B', 'C', 'D']],
  ['for A in *; do read -r B; done', ['A', 'B']],
  ['printf -v A %s x; : "${B:=1}"; ((C += 1))', ['A', 'B', 'C']],
  [`echo A=1 'for B in' "\${C:-1}"`, []],
])('%j assigns %j', (command, expected) => {
  expect([...listShellVariables(command).assigned].toSorted()).toEqual(expected)
})

test('an expansion has its range, and says whether it has a default and is split', () => {
  expect(listShellVariables('x=$A rm ${B:-b}').expanded).toEqual([
    { name: 'A', from: 2, to: 4, hasDefault: false, isSplit: false },
    { name: 'B', from: 8, to: 15, hasDefault: true, isSplit: true },
  ])
})

test.each([
  ['a && for f in *; do b; done', true],
  ['a && for f in * || exit; do b; done', false],
  ['echo "$(if a)"', false],
])('%j is valid bash: %j', (command, expected) => {
  expect(isValidBash(command)).toBe(expected)
})
