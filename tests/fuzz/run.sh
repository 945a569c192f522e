#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# run.sh FUZZER CORPUS OPTION...: fuzzes from the seeds, keeping new inputs in the directory CORPUS.
# A finding is saved beside FUZZER, and "FUZZER FILE" repeats it.

set -euo pipefail

mkdir -p "$2"
# The parsers' own messages would hide the fuzzer's, so their standard error is closed.
exec "$1" -close_fd_mask=2 -timeout=20 -malloc_limit_mb=256 -print_final_stats=1 -verbosity=0 \
	-artifact_prefix="$1-" "${@:3}" "$2" "$1.seeds"
