# SPDX-License-Identifier: GPL-2.0
"""Stock siw, which Debian's kernels omit, built as an external module from Debian's source."""

from pathlib import Path

from . import cache, kernel, kernel_source, rootfs, sandbox
from .progress import step


def _tarball(name: str) -> Path:
    if name == "newest":
        return kernel_source.fetch() / "linux.tar.xz"
    suite = kernel.STOCK_SUITES[name]
    files = kernel.fetch("stable-source", suite, f"the source of {suite}", suite, "linux-source")
    return next(files.glob("usr/src/linux-source-*.tar.xz"))


def module(name: str, linux: kernel.Kernel) -> Path:
    def build(folder: Path) -> None:
        tarball = _tarball(name)
        unpack = ["tar", "-xf", f"/mnt/source/{tarball.name}", "--one-top-level=/mnt/out/src"]
        unpack += ["--strip-components=5", "--wildcards", "*/drivers/infiniband/sw/siw"]
        read, write = {"/mnt/source": tarball.parent}, {"/mnt/out": folder}
        step("unpacking siw (once)", sandbox.command(rootfs.base(), unpack, read=read, write=write))
        step("building siw (once)", linux.toolchain.make(folder, ["CONFIG_RDMA_SIW=m"]))

    return cache.entry("siw", linux.boot.name, build) / "src/siw.ko"
