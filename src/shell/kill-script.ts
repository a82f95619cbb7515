/**
 * Defines `kill_tree <pid> <tag>`. A process belongs to the job if it has the tag, or if its
 * parent, group or session does. Each gets one SIGTERM, then SIGKILL after two to three
 * seconds. Compatible with bash 3.2.
 */
export const KILL_TREE_SCRIPT = `
if [ -r /proc/self/stat ]; then
  list_tagged_pids() { grep -lsF "$1=" /proc/[0-9]*/environ; }
  list_processes() {
    for file in /proc/[0-9]*/stat; do
      line=; read -r -d '' line <"$file"
      [ "$line" ] && echo "\${line%% *} \${line##*) }"
    done
  }
else
  list_tagged_pids() { ps -axEww -o pid= -o command= | TAG=$1 awk 'index($0, ENVIRON["TAG"] "=") { print $1 }'; }
  list_processes() { ps -ax -o pid= -o state= -o ppid= -o pgid= -o pgid=; }
fi
scan_tree() {
  for pid in $(list_tagged_pids "$tag"); do members[\${pid//[!0-9]}]=1; done
  rows=$(list_processes | cut -c 1-64)
  grew=1
  while ((grew)); do
    grew=0 alive= outside=
    while read -r pid state parent group session rest; do
      ((members[pid] || members[parent] || members[group] || members[session])) || continue
      ((members[pid])) || members[pid]=1 grew=1
      [[ $state = [ZX]* ]] && continue
      alive="$alive $pid"
      ((group == leader)) || outside="$outside $pid"
    done < <(echo "$rows")
  done
  [ "$alive" ]
}
signal_tree() {
  ((leader)) && kill "$1" -- "-$leader"
  kill "$1" $outside
}
kill_tree() {
  leader=$1 tag=$2 members=() SECONDS=0
  ((leader)) && members[leader]=1
  scan_tree || return 0
  signal_tree -TERM
  signal_tree -CONT
  while scan_tree && ((SECONDS < 6)); do
    ((SECONDS < 3)) || signal_tree -KILL
    sleep 0.02
  done
}
`
