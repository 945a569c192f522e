#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# O_DIRECT into pinned memory, from a RAM disk.

# shellcheck source=tests/qemu/suite.sh
. "$(dirname "$0")/suite.sh"
enter_guest --module brd

insmod /lib/modules/brd.ko rd_nr=1 && load_skua && "$BUILD/tests/selftests/long/direct_io" &&
	unload_skua
