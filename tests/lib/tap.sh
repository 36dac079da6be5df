# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The harness of every suite in shell, which sources it. See tap.py.

tap_count=0 tap_passed=0 tap_failed=0

# Prints its input, or the files, as comments.
tap_note() {
	sed 's/^/# /' "$@"
}

# tap_result STATUS NAME: a pass if the status is 0, unless the name says SKIP.
tap_result() {
	tap_count=$((tap_count + 1))
	if [ "$1" -ne 0 ]; then
		tap_failed=$((tap_failed + 1))
		printf 'not '
	else
		case $2 in
		*'# SKIP'*) ;;
		*) tap_passed=$((tap_passed + 1)) ;;
		esac
	fi
	printf 'ok %d %s\n' "$tap_count" "$2"
}

# A suite in which nothing passed has shown nothing, and fails.
tap_finish() {
	echo "1..$tap_count"
	exit $((tap_failed || !tap_passed))
}
