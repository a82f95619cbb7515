// `seq 200000` writes more than a pipe holds, so it always gets SIGPIPE from an early reader exit.
import { expect, test } from 'bun:test'
import { tmpdir } from 'node:os'
import { startShell } from './helpers'

const runScript = (text) => startShell({ text, cwd: tmpdir(), env: {} }).ended

test.each([
  ['seq 200000 | head -2', 0, '1\n2\n'],
  ['seq 200000|cat|cat|head -1', 0, '1\n'],
  ['! seq 200000 | grep -q 7', 1, ''],
  ['! seq 200000 | grep -q x', 0, ''],
  ['if seq 200000 | grep -q 7; then echo found; else echo missing; fi', 0, 'found\n'],
  ['seq 200000 | grep -q 7 && echo found || echo missing', 0, 'found\n'],
  ['until seq 200000 | grep -q 7; do exit 9; done', 0, ''],
  ['(seq 200000 | head -1) | cat', 0, '1\n'],
  ['{ seq 200000 | cat; } | head -1', 0, '1\n'],
  ['first=$(seq 200000 | head -1); echo "$first"', 0, '1\n'],
  ['first="`seq 200000 | head -1`"; echo "$first"', 0, '1\n'],
  ['n=200000; first=`seq \\$n | head -\\`echo 1\\``; echo "$first"', 0, '1\n'],
  ['first=${unset:-$(seq 200000 | head -1)}; echo "$first"', 0, '1\n'],
  ['f() { seq 200000 | head -1; }; export -f f; f; bash -eo pipefail -c f', 0, '1\n1\n'],
  ['case a in a | b) seq 200000 | head -1;; esac', 0, '1\n'],
  ['while :; do echo y; done | head -1', 0, 'y\n'],
  ['printf "%s\\n" {1..50000} | head -1', 0, '1\n'],
  ['seq 200000 |& head -1', 0, '1\n'],
  ['seq 200000 | # comment\n head -1; echo $LINENO', 0, '1\n2\n'],
  ['cat <<END | head -1\n$(seq 200000)\nEND', 0, '1\n'],
  ['first=$(cat <<END | head -1\n$(seq 200000)\nEND\n); echo "$first"', 0, '1\n'],
  ['echo é😀 >/dev/null; seq 200000 | head -1', 0, '1\n'],
])('SIGPIPE does not change the result of %j', async (text, code, stdout) => {
  expect(await runScript(text)).toMatchObject({ kind: 'exited', code, stdout, stderr: '' })
})

test.each([
  ['false | cat', 1],
  ['(exit 3) | seq 200000 | head -1', 3],
  ['seq 200000 | (exit 4)', 4],
  ['{ seq 200000 || exit 5; } | head -1', 5],
  ['{ false; echo continued; } | cat', 1],
  ['f() { false; true; }; f | cat', 1],
  [`{ trap 'echo cleanup' EXIT; exit 6; } | cat`, 6],
  ['! false | cat', 0],
  ['if false | cat; then exit 0; else exit 7; fi', 7],
  ['value=$(false | cat)', 1],
  ['true | exit 141', 141],
  // The reader is still running, so the writer's 141 is its own failure.
  [`bash -o pipefail -c 'seq 200000 | head -1' | cat`, 141],
])('%j exits with %d', async (text, code) => {
  expect(await runScript(text)).toMatchObject({ kind: 'exited', code })
})

test.each([
  [`echo 'a | b' "c | d" e\\|f | cat`, 'a | b c | d e|f\n'],
  ['cat <<"END" | cat\n$(a | b)\nEND', '$(a | b)\n'],
  ['[[ a =~ a|b ]] | cat; ((1 | 2)) | cat; echo $((1 | 2))', '3\n'],
  ['{ echo out; echo err >&2; } >/dev/null |& cat', ''],
  ['A=1 printenv A | cat; x=1 | cat; echo "${x-unset}"', '1\nunset\n'],
  ['set -- a b; echo "$@" $# | cat', 'a b 2\n'],
  ['set +e; { false; echo continued; } | cat', 'continued\n'],
  ['sleep 600 & jobs -p | grep -c .; kill $!', '1\n'],
  ['value=`printf "%s" \\\\\\$HOME | cat`; echo "$value"', '$HOME\n'],
])('%j keeps its meaning', async (text, stdout) => {
  expect(await runScript(text)).toMatchObject({ kind: 'exited', code: 0, stdout })
})
