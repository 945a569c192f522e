# SPDX-License-Identifier: MIT

# The script reads CARD and NO_IOMMU from its environment, where make puts its command line.
.PHONY: first-boot
first-boot:
	@[ -n "$$CARD" ] || { echo "usage: make first-boot CARD=<PCI address>" >&2; exit 2; }
	@$(call get_missing,card-tests)
	+@$(SUBMAKE) module card-programs
	@BUILD=$(BUILD) SKUA_MODULE=$(MODULE) tools/first-boot/first-boot.sh
