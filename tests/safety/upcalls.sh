# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the scripts here, in the guest.

# Prints one of the system's counters: started, completed, restarted or a reason.
counter() {
	build/selftests/glibc/counters | awk -v name="$1" '$1 == name { n = $2 } END { print n + 0 }'
}

# Samples the whole system until stop_perf. The arguments go to perf record.
start_perf() {
	perf_dir=$(mktemp -d)
	mkfifo "$perf_dir/ctl" "$perf_dir/ack"
	perf record -a --call-graph upcall,no-replay -B -N -D -1 "$@" \
		--control "fifo:$perf_dir/ctl,$perf_dir/ack" -o "$perf_dir/data" \
		2>"$perf_dir/log" &
	perf_pid=$!
	exec {perf_ctl}<>"$perf_dir/ctl" {perf_ack}<>"$perf_dir/ack"
	echo enable >&"$perf_ctl"
	until read -r -t 1 -u "$perf_ack"; do
		kill -0 "$perf_pid" || { cat "$perf_dir/log"; return 1; }
	done
}

# Prints perf's own summary. Fails if perf did, or had ended early.
stop_perf() {
	local status=0

	kill -0 "$perf_pid" || status=1
	echo stop >&"$perf_ctl"
	wait "$perf_pid" || status=1
	exec {perf_ctl}>&- {perf_ack}>&-
	grep 'user stacks' "$perf_dir/log" | sed 's/^/# /'
	[ "$status" -eq 0 ] || sed 's/^/# /' "$perf_dir/log"
	rm -r "$perf_dir"
	return "$status"
}
