# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# TAP for tests in shell. $scratch is an empty directory that is removed at the end.

scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT

# run_tests: runs each function named test_*. Any command in it that fails, fails the test.
run_tests() {
	local names name number=0 failures=0 status

	mapfile -t names < <(compgen -A function test_)
	echo "1..${#names[@]}"
	for name in "${names[@]}"; do
		number=$((number + 1))
		(
			set -Eeuo pipefail
			trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
			"$name"
		) >"$scratch/test.log" 2>&1
		status=$?
		if [ $status = 0 ] && [ -e "$scratch/test.skip" ]; then
			echo "ok $number - ${name#test_} # SKIP $(<"$scratch/test.skip")"
		elif [ $status = 0 ]; then
			echo "ok $number - ${name#test_}"
		else
			echo "not ok $number - ${name#test_}"
			sed 's/^/# /' "$scratch/test.log"
			failures=$((failures + 1))
		fi
		rm -f "$scratch/test.skip"
	done
	[ $failures = 0 ]
}

# skip REASON: ends the running test.
skip() {
	echo "$1" >"$scratch/test.skip"
	exit
}

# expect STATUS COMMAND...: runs the command, which must exit so, and keeps its output for "said".
expect() {
	local status=0

	"${@:2}" >"$scratch/output" 2>&1 || status=$?
	cat "$scratch/output"
	[ "$status" = "$1" ]
}

said() {
	grep -qF -- "$1" "$scratch/output"
}
