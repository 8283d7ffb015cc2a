# SPDX-License-Identifier: GPL-2.0
# Kbuild says what the module is made of; this file has the commands that people type.

KDIR ?= /lib/modules/$(shell uname -r)/build
KRELEASE = $(shell cut -d'"' -f2 "$(KDIR)/include/generated/utsrelease.h")
INSTALLED = $(DESTDIR)/lib/modules/$(KRELEASE)/updates/rdma_rxe.ko
DEPMOD = $(if $(DESTDIR),,depmod "$(KRELEASE)")

.PHONY: all install uninstall clean headers deps demo test soak bench lint

all: headers
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

install: all
	install -D -m 644 rdma_rxe.ko "$(INSTALLED)"
	$(DEPMOD)

uninstall: headers
	rm -f "$(INSTALLED)"
	$(DEPMOD)

clean: headers
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" clean

headers:
	@test -e "$(KDIR)/include/generated/utsrelease.h" || \
		{ echo "No kernel headers in $(KDIR): install them, or set KDIR." >&2; exit 1; }

deps:
	@tools/install-deps

demo: deps
	@tools/rxe-vm run -- python3 tools/demo.py

test: deps
	@tools/run-tests $(SUITES)

soak: deps
	@tools/run-tests --soak $(SUITES)

bench: deps
	@tools/rxe-vm run --no-links --timeout 3600 -- python3 tools/bench.py $(BENCH)

lint: deps
	@tools/lint
