#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The check of links and references to the manual, on a made-up tree.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

links=$(realpath "$(dirname "$0")/../../tools/lint/links.py")
cd "$scratch" || exit
# In a variable, or the check would take this file's examples for references.
manual=docs
mkdir $manual tools
touch tools/here.c
printf '%s\n' '# One' "## The card's clock" '```' '# A comment' '```' >$manual/one.md

# checked STATUS FILE TEXT
checked() {
	printf '\n%s\n' "$3" >"$2"
	expect "$1" "$links" "$2"
}

test_what_exists_passes() {
	checked 0 $manual/two.md "[a](one.md#the-cards-clock) [b](../tools/here.c) \`tools/here.c\`"
	checked 0 tools/a.c "/* See $manual/one.md. */"
}

test_a_missing_page_or_heading_fails() {
	checked 1 $manual/two.md '[a](gone.md)'
	said "two.md:2: gone.md does not exist"
	checked 1 $manual/two.md '[a](one.md#a-comment)'
	checked 1 $manual/two.md '[a](#one)'
}

test_a_missing_source_file_fails() {
	checked 1 $manual/two.md "\`tools/gone.c\`"
}

test_a_reference_from_a_source_file_is_checked() {
	checked 1 tools/a.c "/* See $manual/gone.md. */"
	expect 1 "$links" tools
	said "tools/a.c:2"
}

run_tests
