# SPDX-License-Identifier: GPL-2.0
"""The kernels that a guest can boot."""

from dataclasses import dataclass
from pathlib import Path

from . import DATA, cache, debug_kernel, rootfs, sandbox
from .progress import step

STOCK_SUITES = {"stable": rootfs.SUITE, "newest": rootfs.BACKPORTS}
NAMES = (*STOCK_SUITES, "debug")


@dataclass(frozen=True)
class Kernel:
    release: str
    files: Path
    """Image, modules and headers, as Debian packages them."""
    boot: Path
    """vmlinuz, initramfs, modules.img, and that image's contents in lib/modules."""


def _fetch_stock(name: str) -> Path:
    suite = STOCK_SUITES[name]

    def build(folder: Path) -> None:
        fetch = sandbox.script("fetch-kernel.sh", suite, "linux-image-amd64", "linux-headers-amd64")
        command = sandbox.command(rootfs.base(), fetch, write={"/mnt/out": folder})
        step(f"fetching the kernel of {suite} (once)", command)

    return cache.entry(f"{name}-kernel", suite, build)


def prepare(name: str) -> Kernel:
    files = debug_kernel.build() if name == "debug" else _fetch_stock(name)
    (modules,) = (files / "usr/lib/modules").iterdir()
    release = modules.name

    def build(folder: Path) -> None:
        command = sandbox.command(
            rootfs.base(),
            sandbox.script("make-bootable.sh", release),
            read={"/mnt/kernel": files},
            write={"/mnt/out": folder},
        )
        step(f"making Linux {release} bootable (once)", command)

    recipe = [(DATA / script).read_text() for script in ("make-bootable.sh", "init.sh")]
    return Kernel(release, files, cache.entry("boot", [files.name, release, recipe], build))
