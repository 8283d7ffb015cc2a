# SPDX-License-Identifier: GPL-2.0
# Kbuild says what the module is made of; this file has the commands that people type.

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local

KRELEASE = $(shell cut -d'"' -f2 "$(KDIR)/include/generated/utsrelease.h")
INSTALLED = $(DESTDIR)/lib/modules/$(KRELEASE)/updates/rdma_rxe.ko
DEPMOD = $(if $(DESTDIR),,depmod "$(KRELEASE)")
SHARE = $(DESTDIR)$(PREFIX)/share/rxe-caps
DOC = $(DESTDIR)$(PREFIX)/share/doc/rxe-caps

DRIVER_FILES := Kbuild $(wildcard include/*.h rxe/*.[ch] rxe_caps/*.[ch])
# rxe-vm builds the driver and rxe-caps for each guest, so it takes their sources along.
VM_FILES = $(DRIVER_FILES) tools/Makefile tools/install-deps tools/rxe-vm \
	$(shell find tools/rxe_caps tools/rxe_vm tests/kunit tests/vm/kmod -type f \
		! -name '.*' ! -name '*.pyc' ! -name '*.o' ! -name '*.ko' ! -name '*.mod*' \
		! -name modules.order)
MANUAL := README.md $(wildcard Documentation/*.md Documentation/figures/*.svg)

# Copies the files $(1) into the folder $(2), with modes that no umask has a say in.
copy = tar -c --mode=u=rwX,go=rX $(1) | \
	(umask 022 && mkdir -p "$(2)" && tar -xp --no-same-owner -C "$(2)")

.PHONY: all module tools install install-module install-tools install-source
.PHONY: uninstall uninstall-module uninstall-tools clean headers deb arm64
.PHONY: deps demo test soak bench matrix coverage lint

all: module tools

module: headers
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

tools:
	$(MAKE) -C tools

# Build everything before installing anything.
install: all
	$(MAKE) install-module install-tools

install-module: module
	install -D -m 644 rdma_rxe.ko "$(INSTALLED)"
	$(DEPMOD)

install-tools: tools
	$(MAKE) -C tools install PREFIX="$(PREFIX)"
	rm -rf "$(SHARE)"
	@$(call copy,$(VM_FILES),$(SHARE))
	@$(call copy,$(MANUAL),$(DOC))
	ln -sf ../share/rxe-caps/tools/rxe-vm "$(DESTDIR)$(PREFIX)/bin/rxe-vm"
	install -D -m 644 tools/rxe-vm.1 "$(DESTDIR)$(PREFIX)/share/man/man1/rxe-vm.1"

# The driver's source alone, for DKMS.
install-source:
	@$(call copy,$(DRIVER_FILES),$(or $(SRCDIR),$(error set SRCDIR)))

uninstall: uninstall-module uninstall-tools

uninstall-module: headers
	rm -f "$(INSTALLED)"
	$(DEPMOD)

uninstall-tools:
	$(MAKE) -C tools uninstall PREFIX="$(PREFIX)"
	rm -f "$(DESTDIR)$(PREFIX)/bin/rxe-vm" "$(DESTDIR)$(PREFIX)/share/man/man1/rxe-vm.1"
	rm -rf "$(SHARE)" "$(DOC)"

clean:
	$(MAKE) -C tools clean
	if [ -d "$(KDIR)" ]; then $(MAKE) -C "$(KDIR)" M="$(CURDIR)" clean; fi

headers:
	@test -e "$(KDIR)/include/generated/utsrelease.h" || \
		{ echo "No kernel headers in $(KDIR): install them, or set KDIR." \
			"The -tools targets, such as install-tools, need none." >&2; exit 1; }

# In a copy, since dpkg-buildpackage writes beside its source.
deb:
	@dpkg-checkbuilddeps || { echo "To install them: sudo apt-get build-dep ." >&2; exit 1; }
	rm -rf build/deb
	@$(call copy,Makefile debian tools/rxe-vm.1 $(MANUAL) $(VM_FILES),build/deb/rxe-caps)
	cd build/deb/rxe-caps && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	rm -r build/deb/rxe-caps
	@ls build/deb/*.deb

arm64: deps
	@tools/build-arm64

deps:
	@tools/install-deps

demo: deps
	@tools/rxe-vm run -- python3 tools/demo.py

test: deps
	@tools/run-tests $(SUITES)

soak: deps
	@tools/run-tests --soak $(SUITES)

bench: deps
	@tools/bench $(BENCH)

matrix: deps
	@tools/matrix $(MATRIX)

coverage: deps
	@tools/coverage-core
	@tools/coverage-driver

lint: deps
	@tools/lint
