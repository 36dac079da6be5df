# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For commands in a guest: a service that is started plainly, and attached to.
# runtimetest.py's service() sources this. The first failure ends the command.

set -eu -o pipefail

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
GUEST_BUILD=${GUEST_BUILD:-$TOP/build}
PATH=$PATH:$GUEST_BUILD/bin
services=()
# For perf record -p, which would give up on the maps of a process in a slow guest.
export UNHURRIED=--proc-map-timeout=1000000

stop_services()
{
	local each

	for each in "${services[@]}"; do
		# shellcheck disable=SC2046 # one word for each child
		kill -KILL $(cat /proc/"$each"/task/*/children) "$each" 2>/dev/null || :
		wait "$each" || :
	done 2>/dev/null
	services=()
}
trap stop_services EXIT

# launch COMMAND...: starts it, and sets $pid. It is killed when the command ends.
launch()
{
	"$@" 2>&1 &
	pid=$!
	services+=("$pid")
}

# start COMMAND...: the same, and returns once it has printed the line "ready".
start()
{
	local pipe line from

	pipe=$(mktemp -u)
	mkfifo "$pipe"
	"$@" >"$pipe" 2>&1 &
	pid=$!
	services+=("$pid")
	exec {from}<"$pipe"
	rm "$pipe"
	while IFS= read -r -u "$from" line && [ "$line" != ready ]; do
		printf '%s\n' "$line"
	done
	[ "$line" = ready ] || { echo "$1 ended before it was ready" >&2 && return 1; }
	cat <&"$from" &
	exec {from}<&-
}

# await COMMAND...: runs it until it succeeds, for as long as $pid lives.
await()
{
	until "$@" >/dev/null 2>&1; do
		kill -0 "$pid"
		sleep 0.05
	done
}

# $pid and its children, as perf's -p takes them.
family()
{
	cat /proc/"$pid"/task/*/children 2>/dev/null | xargs echo "$pid" | tr ' ' , || :
}

all_asleep()
{
	! grep -q '^State:.[RD]' /proc/"$pid"/task/*/status
}

# A clock that counts instructions leaps while the guest waits for a file, and time
# limits run out. So from here on the guest does not go idle. Sets $spinner.
stay_busy()
{
	"$GUEST_BUILD/tests/runtimes/spin" &
	spinner=$!
	services+=("$spinner")
	# It has files of its own to wait for. Field 14 is its time in user mode.
	until [ "$(cut -d ' ' -f 14 "/proc/$spinner/stat")" -gt 1 ]; do
		kill -0 "$spinner" || return
		sleep 0.01
	done
	chrt --idle --pid 0 "$spinner"
}

# The same while COMMAND runs.
patiently()
{
	local spinner services=() status=0

	stay_busy
	"$@" || status=$?
	kill "$spinner" || return
	wait "$spinner" || :
	return "$status"
}

attach()
{
	patiently vunwind attach "$pid"
}

detach()
{
	patiently vunwind detach "$pid"
}

# The kernel takes [unwind] away a moment after the last profiler has ended.
await_clean_maps()
{
	local tries

	for ((tries = 0; tries < 100; tries++)); do
		grep -q '\[unwind\]\|/vunwind-.*\.names\|/memfd:vunwind-' "/proc/$pid/maps" || return 0
		sleep 0.05
	done
	grep unwind "/proc/$pid/maps" >&2
	return 1
}

# Prints "memory WHEN", and then pairs of a name and a size in KiB.
print_memory()
{
	await_clean_maps
	sync
	echo 2 >/proc/sys/vm/drop_caches
	awk -v when="$1" 'BEGIN { printf "memory %s", when } END { print "" }
		/^(RssAnon|RssShmem|VmPTE|VmSize|SUnreclaim):/ { printf " %s %s", $1, $2 }' \
		"/proc/$pid/status" /proc/meminfo
}

# Runs LOAD until the file "stop" is there. Its output must always be the same.
keep_loading()
{
	local folder=$1 runs=0
	shift

	until [ -e "$folder/stop" ]; do
		"$@" >"$folder/output"
		cmp "$folder/expected" "$folder/output" >&2
		runs=$((runs + 1))
	done
	echo "loads $runs"
}

# Prints "named" if a managed frame was sampled: only then does a names file stay.
one_cycle()
{
	local folder=$1 seconds=$2
	shift 2

	VUNWIND_DIR=$folder/names attach >/dev/null
	"$@" "$UNHURRIED" -p "$(family)" -- sleep "$seconds"
	detach >/dev/null
	if rm "$folder"/names/* 2>/dev/null; then
		echo named
	fi
}

# cycles COUNT SECONDS LOAD PERF_RECORD...: attaches, records and detaches, while
# the shell command LOAD is run again and again. The first fifth is for warming up.
cycles()
{
	local count=$1 seconds=$2 load=$3 folder loader spinner cycle each
	shift 3

	# Reading the kernel's symbols would be most of perf's work.
	echo 2 >/proc/sys/kernel/kptr_restrict
	folder=$(mktemp -d)
	mkdir "$folder/names"
	bash -c "$load" >"$folder/expected"
	[ -s "$folder/expected" ] || { echo "the load has no output" >&2 && return 1; }
	keep_loading "$folder" bash -c "$load" &
	loader=$!
	# The load goes on throughout, and has the CPU to itself while it is sampled.
	for each in "$loader" $(family | tr , ' '); do
		(cd "/proc/$each/task" && printf "%s\n" * | xargs renice -n 7 -p) >/dev/null 2>&1 || :
	done
	# Or a recording would be over as soon as the load waits for a file.
	stay_busy
	for ((cycle = 0; cycle < count; cycle++)); do
		((cycle != count / 5)) || print_memory before
		one_cycle "$folder" "$seconds" "$@"
	done
	print_memory after
	touch "$folder/stop"
	wait "$loader"
	echo 0 >/proc/sys/kernel/kptr_restrict
}
