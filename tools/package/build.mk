# SPDX-License-Identifier: MIT
# Installing, Debian packages, and the manual pages.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

quoted = '$(subst ','\'',$(1))'
# What the scripts here read. PRODUCTS is complete only when a recipe runs.
PACKAGE_ENV = BUILD=$(call quoted,$(BUILD)) VERSION=$(VERSION) \
	TOOLS='$(notdir $(filter $(BUILD)/bin/%,$(PRODUCTS)))'
INSTALL_ENV = $(PACKAGE_ENV) $(foreach name,PREFIX LIBDIR DESTDIR,$(name)=$(call quoted,$($(name))))

.PHONY: install uninstall deb manual
install:
	@$(INSTALL_ENV) tools/package/install.sh check
	@tools/setup/packages.sh install build
	+@$(SUBMAKE) all
	@$(INSTALL_ENV) tools/package/install.sh install

uninstall:
	@$(INSTALL_ENV) tools/package/install.sh uninstall

deb:
	@tools/setup/packages.sh install deb
	@$(if $(KERNEL_DOC),,tools/setup/tool.sh get kernel-doc >/dev/null)
	+@$(SUBMAKE) all
	@$(PACKAGE_ENV) tools/package/deb.sh

manual:
	@tools/setup/packages.sh install build
	+@$(SUBMAKE) all
	@rm -rf $(BUILD)/man
	@$(PACKAGE_ENV) tools/package/tool-pages.sh $(BUILD)/man
	@$(PACKAGE_ENV) tools/package/api-pages.sh $(BUILD)/man
	@echo "To read it: man -M $(BUILD)/man libgpu"
