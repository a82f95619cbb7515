// Text of the kind that people give a step, none of which holds another. Written by a model.

export const PROSE = [
  ...`does /deploy need a key?
the /test output in /src/app, see #12
R&D (draft) -> ready; then rest
Ana's page; keep $(date)
fix the login bug, then add a test for it
rename user_id -> userId everywhere
the type should be string | null, not any
why is GET /users/:id so slow?
add routes for /users, /status and /help pages in the router
move /tmp/cache to /var/cache and update the docs
read/write access and/or admin rights
it's 50/50; I'd rather we didn't
check C# and F# projects too
see issue # 12 and PR #34 for the history
use the #general channel's wording
compare https://example.com/test with https://example.com/deploy
1) lint 2) format 3) document (in that order)
make it friendlier :)
a 5" screen and a 7" one
the '80s and '90s playlists shouldn't mix with users' own
Q&A section: tighten it & fix the links
Settings > Account > Delete is broken
input => output, as in the table
Note: the build takes ~5 min; don't wait for it
pourquoi ça échoue ; explique-moi en détail
修复登录问题；然后更新文档
Überprüfe „die Anmeldung“ und/oder die Abmeldung
run it with --verbose --no-cache and report back
the price is $5 (or $4.50 with a coupon)
is the /status endpoint cached? I think so
explain what /compact does to the context
when /build is slow, say which part takes the time
hmm, /deploy is slow today, look into the logs
write tests for src/a.ts, src/b.ts, and src/c.ts
match ^/api/(v1|v2)/ in the proxy's config
escape < and > and & in titles
use \`a && b\` instead of nested ifs
the message "x || y is not allowed" is unclear
1 / 2 of the users see it, i.e. about 40 / day
copy it to C:\\Users\\ana\\test and ~/build
ignore **/build and ./test in the glob
$ITEMS and $ITEM_ID are set by the CI
first profile it. Then fix the slowest part, then measure again
don't touch /etc or /usr on the server
TODO // later
fix the parser; make sure that the tests pass
use pnpm; npm is too slow here
finish the form; go back to the list afterwards
tidy the list; sort by date
support yarn & npm workspaces
fix lint and test
add the endpoint and then test
map draft -> review -> done
explain the "a && b" and 'c || d' idioms
what changed in the build
port the script to python
commit early, test often, review everything
the page at /about, /pricing or /blog should load fast`.split('\n'),
  'fix this:\nTypeError: x is undefined\n    at run (/app/src/test.js:3:9)\n    at /app/index.js:1:1',
  'simplify this:\nif (a &&\n    b || c) {\n  run();\n}',
  'and this:\nconst ok = a\n  && b\n  || c',
  'read the table:\n| Route | Time |\n|---|---|\n| /deploy | slow |\n| /test | fast |',
  'the plan:\n- review the code\n- test it; then commit\n\nThanks!',
  'my Dockerfile:\nRUN apt-get update \\\n    && apt-get install -y curl\nCMD ["/bin/sh"]',
  'the log:\nGET /status 200 3ms\nPOST /deploy 500 12ms\n/usr/bin/env: node: not found',
  'the script:\n```sh\n# build\nmake && /deploy\n/test\n```',
]

// Shell commands of the ordinary kind. Written by a model.
export const SHELL = [
  'npm ci && npm test',
  'cd web && npm test',
  'cd web\nnpm ci\nnpm test',
  'npm ci &&\n  npm test',
  'CI=1 npm test',
  'export CI=1; make',
  'echo -m"fix && /deploy later"',
  'test -f green || { echo red >&2; exit 3; }',
  '[ -d dist ] && rm -r dist; make',
  'command -v nvm && nvm use; make',
  'if make && make check; then echo ok; fi',
  'if [ -f a ]; then make && make check; fi',
  'while read -r f && [ -n "$f" ]; do wc "$f"; done < list',
  'for f in *.js; do grep -q x "$f" && echo "$f"; done',
  'make && make check || true; ls',
  'make && make check; echo $?',
  '(cd web && make); ls',
  'serve & sleep 1; curl localhost; kill %1',
  'make 2>&1 | tee log',
  'make && test -f out && test "$a" = b',
  '`npm bin`/tsc --outDir `pwd`',
  "git commit -m 'it'\\''s done'",
  'cat > x <<EOF\na && b\ncd c\nEOF',
  '# a && b\nmake',
]
