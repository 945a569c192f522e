#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The comparison of nouveau's trace with skua's, on made-up traces.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

compare=$(realpath "$(dirname "$0")/../nouveau/compare.py")
cd "$scratch" || exit
mark='config write 0x0e8 = 0x0'
unload='GSP: RPC 47 (unload): result 0'
printf '%s\n' '# skua: read 0x4' 'nouveau: read 0x4' >differences.txt

# compared STATUS LINE...
compared() {
	printf '        10 %s\n' "${@:2}" >trace
	expect "$1" "$compare" trace differences.txt
}

test_a_listed_difference_passes() {
	compared 0 "$mark" 'read  0x000004 = 0x00000000' "$unload" "$mark" "$unload"
}

test_it_must_be_listed_for_that_driver() {
	compared 1 "$mark" "$unload" "$mark" 'read  0x000004 = 0x00000000' "$unload"
	said 'not listed: read 0x4'
}

test_a_run_that_broke_off_fails() {
	compared 1 "$mark" "$mark"
	compared 1 "$mark" "$unload"
	said 'has 1 marks'
}

run_tests
