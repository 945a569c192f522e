#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# For "make first-boot": gives the card $CARD to $SKUA_MODULE, runs the tests of $BUILD in rising
# order of risk, and packs what a report needs. See docs/first-boot.md.

set -uo pipefail
shopt -s nullglob

top=$(realpath "$(dirname "$0")/../..")
BUILD=$(realpath "$BUILD") && SKUA_MODULE=$(realpath "$SKUA_MODULE") || exit 2
autoprobe=/sys/bus/pci/drivers_autoprobe
drm_debug=/sys/module/drm/parameters/debug
PATH+=:/usr/sbin:/sbin
limit_s=${TEST_TIMEOUT:-600}
refusals=0 steps=0

refuse() {
	echo "first-boot: $*" >&2
	refusals=$((refusals + 1))
}

# module_info KEY
module_info() {
	modinfo -F "$1" "$SKUA_MODULE"
}

find_card() {
	local address=${CARD:?}

	address=${address,,}
	[[ $address == *:*:* ]] || address=0000:$address
	card=/sys/bus/pci/devices/$address
	[[ $address =~ ^[0-9a-f:.]+$ && -e $card ]] && return
	refuse "there is no PCI device \"$CARD\"; \"lspci -D -d 10de:\" lists the cards"
	return 1
}

count_bars() {
	local start flags count=0 memory=0x200

	while read -r start _ flags; do
		((start && flags & memory)) && count=$((count + 1))
	done < <(head -n 6 "$card/resource")
	echo $count
}

check_card() {
	local id

	printf -v id 'pci:v%08Xd%08X' "$(<"$card/vendor")" "$(<"$card/device")"
	[[ $(module_info alias) == *"$id"* ]] || refuse "$CARD is not a card that skua supports"
	[ ! -e "$card/driver" ] ||
		refuse "the driver $(basename "$(readlink "$card/driver")") has $CARD, and keeps it"
	[[ $(<"$card/driver_override") == @('(null)'|skua|) ]] ||
		refuse "$CARD is reserved for $(<"$card/driver_override"), by its driver_override"
	[ "$(count_bars)" -ge 3 ] || refuse "a BAR has no address; turn on decoding above 4 GiB"
	[ "${NO_IOMMU-}" = 1 ] || grep -qs ^DMA "$card/iommu_group/type" ||
		refuse "no IOMMU translates for $CARD; turn it on, or accept the risk by NO_IOMMU=1"
}

check_host() {
	local name files

	[ $EUID = 0 ] || refuse "loading a module needs root"
	[ ! -e /sys/module/skua ] || refuse "skua is already loaded; run \"rmmod skua\""
	[[ $(module_info vermagic) == "$(uname -r) "* ]] ||
		refuse "$SKUA_MODULE is not built for this Linux, $(uname -r)"
	while read -r name; do
		files=(/lib/firmware/{,updates/}"$name"*)
		[ ${#files[@]} != 0 ] || refuse "$name is missing; run \"make install-firmware\""
	done < <(awk '/^[^#]/ { print $3 }' "$top/firmware/manifest")
	grep -qE '^(ttyS|ttyAMA|hvc|netcon)' /proc/consoles ||
		echo "There is no serial console or netconsole, so a hang may lose the kernel's log."
}

# A subshell, so that the settings are restored however it ends.
load() (
	local name

	for name in drm $(module_info depends | tr , ' '); do
		[ -e "/sys/module/${name//-/_}" ] || modprobe "$name" || exit
	done
	# shellcheck disable=SC2064
	trap "echo $(<$autoprobe) >$autoprobe; echo $(<$drm_debug) >$drm_debug" EXIT
	usual=$(<$autoprobe)
	echo 2 >$drm_debug
	# Otherwise the module would take every card that has no driver.
	echo 0 >$autoprobe && insmod "$SKUA_MODULE" force_probe=1 || exit
	echo "$usual" >$autoprobe
	# The kernel refuses this if another driver has taken the card meanwhile.
	echo "${card##*/}" >/sys/bus/pci/drivers/skua/bind && return
	echo "skua did not bind to the card; the kernel's log says why"
	return 1
)

# step NAME COMMAND...: its name is on the disk before it runs, in case the machine hangs.
step() {
	local log status=0 result=passed

	steps=$((steps + 1))
	printf -v log '%s/%02d-%s' "$report" $steps "$1"
	printf '%s: ' "$1" | tee -a "$report/summary.txt"
	sync
	"${@:2}" </dev/null >"$log.txt" 2>&1 || status=$?
	dmesg >"$log.dmesg.txt"
	# A kselftest that skips as a whole exits with 4.
	if [ $status = 4 ] && grep -q '# SKIP' "$log.txt"; then
		result=skipped status=0
	elif [ $status != 0 ]; then
		result="FAILED with status $status"
	elif grep -q '# SKIP' "$log.txt"; then
		result="no failure; $(grep -c '# SKIP' "$log.txt") skipped"
	fi
	echo "$result" | tee -a "$report/summary.txt"
	[ $status = 0 ] || tail -n 5 "$log.txt" "$log.dmesg.txt"
	return $status
}

run() {
	step "${1##*/}" timeout -k 10 "$limit_s" "$1"
}

# run_listed KEY: each program that the build lists under it, but those that have their own turn.
run_listed() {
	local program

	while read -r program; do
		[[ $program == */selftests/@(smoke|reload) ]] || run "$BUILD$program" || return
	done < <(sed -n "s/^$1 @BUILD@//p" "$BUILD/tests/manifest")
}

run_steps() {
	export BUILD SKUA_MODULE LIBGPU_BACKEND=drm CMOCKA_MESSAGE_OUTPUT=TAP
	export LD_LIBRARY_PATH=$BUILD/lib/libgpu-cuda:$BUILD/lib
	unset SKUA_TEST_RELOAD
	step load load && run "$BUILD/bin/gpu-info" && run "$BUILD/tests/selftests/smoke" &&
		run "$BUILD/bin/gpu-example-matmul" && run_listed conformance &&
		run_listed selftest &&
		SKUA_TEST_RELOAD=${card##*/} run "$BUILD/tests/selftests/reload"
}

# take_dump FILE: the kernel keeps one dump of a card, so an old one would hide the next.
take_dump() {
	local dump

	for dump in /sys/class/devcoredump/devcd*; do
		[ "$dump/failing_device" -ef "$card" ] || continue
		cat "$dump/data" >"$report/$1" && echo >"$dump/data"
	done
}

describe_machine() {
	uname -srvm
	cat /proc/cmdline
	grep -H . "$card"/{vendor,device,subsystem_device,resource,reset_method,iommu_group/type}
	lspci -vvxxx -s "${card##*/}"
}

pack() {
	local debugfs=/sys/kernel/debug/dri/${card##*/}

	take_dump dump.txt
	dmesg >"$report/dmesg.txt"
	cat /proc/interrupts >"$report/interrupts.txt"
	[ ! -d "$debugfs" ] || cp -r "$debugfs" "$report/debugfs"
	tar -czf "$report.tar.gz" -C "${report%/*}" "${report##*/}" &&
		echo "The file to send is $report.tar.gz. It holds the kernel's whole log."
}

find_card && check_card
check_host
[ $refusals = 0 ] || { echo "first-boot: nothing was loaded or changed" >&2 && exit 2; }

cd "$top" && report=$(mktemp -d "$BUILD/first-boot-XXXXXX") || exit 2
echo "Logging to $report/"
describe_machine >"$report/machine.txt" 2>&1
take_dump earlier-dump.txt
trap 'pack; exit 130' HUP INT TERM
run_steps
status=$?
pack && [ $status = 0 ]
