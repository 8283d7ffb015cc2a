# SPDX-License-Identifier: GPL-2.0
"""The user's own kernel build, which is only ever read."""

import fcntl
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from . import DATA, bootable, cache, kconfig, rootfs, sandbox
from .bootable import Kernel
from .errors import Failure
from .progress import say, step
from .toolchain import Toolchain

FRAGMENT = DATA / "rxe-vm.config"
OPTIONAL = "# Optional"
IMAGE = "arch/x86/boot/bzImage"
PRODUCTS = (IMAGE, "include/config/kernel.release", "Module.symvers", "modules.order")
# Where an edit that was never compiled is worth a word.
WATCHED = ("drivers/infiniband", "drivers/nvme", "net/sunrpc")


def _read_config(tree: Path) -> kconfig.Options:
    if not (tree / ".config").is_file():
        raise Failure(f"{tree} has no .config; give a built kernel tree, or its O= folder")
    return kconfig.parse((tree / ".config").read_text(errors="replace"))


def _check_config(tree: Path, source: Path, config: kconfig.Options) -> None:
    needed = kconfig.parse(FRAGMENT.read_text().partition(OPTIONAL)[0])
    missing = kconfig.unmet(needed, config)
    if config.get("CONFIG_RDMA_RXE") == "y":
        missing.append("CONFIG_RDMA_RXE=m (a built-in rxe cannot be replaced)")
    if missing:
        merge = shlex.join([f"{source}/scripts/kconfig/merge_config.sh", "-m", ".config"])
        lines = [
            f"{tree}/.config lacks:",
            *(f"    {option}" for option in missing),
            "To add them:",
            f"    cd {shlex.quote(str(tree))}",
            f"    {merge} {shlex.quote(str(FRAGMENT))}",
            "    make olddefconfig && make",
        ]
        raise Failure("\n".join(lines))

    built = tree / "include/config/auto.conf"
    if not built.exists() or kconfig.unmet(needed, kconfig.parse(built.read_text())):
        raise Failure(f"{tree} has not been built since it was configured; run make there")


def _image_release(image: Path) -> str:
    """Follow the kernel_version pointer of the x86 boot protocol's header."""
    with image.open("rb") as file:
        setup = file.read(1 << 16)
    if setup[0x202:0x206] != b"HdrS":
        raise Failure(f"{image} is not a kernel image")
    start = 0x200 + int.from_bytes(setup[0x20E:0x210], "little")
    return setup[start:].partition(b" ")[0].decode(errors="replace")


def _check_built(tree: Path) -> tuple[str, list[str]]:
    """Return the kernel's release and its modules."""

    def require(names: list[str]) -> None:
        if missing := [name for name in names if not (tree / name).is_file()]:
            raise Failure(f"{tree} has no {missing[0]}; run make there")

    require(list(PRODUCTS))
    modules = re.sub(r"\.o$", ".ko", (tree / "modules.order").read_text(), flags=re.M).split()
    require(modules)

    release = (tree / "include/config/kernel.release").read_text().strip()
    if (old := _image_release(tree / IMAGE)) != release:
        raise Failure(f"{tree} is at {release}, but its bzImage is {old}; run make there")
    return release, modules


def _mention_uncompiled(tree: Path, source: Path) -> None:
    for folder in WATCHED:
        for made in (tree / folder).rglob("*.o"):
            name = made.relative_to(tree).with_suffix(".c")
            with suppress(FileNotFoundError):
                if (source / name).stat().st_mtime > made.stat().st_mtime:
                    say(f"warning: {name} has changed since it was compiled")


def _drop_unused(staging: Path) -> None:
    """Delete what earlier builds of this tree left, unless a run still holds it."""
    for boot in cache.home().glob(f"{staging.name}-*"):
        with (boot / "vmlinuz").open("a") as image, suppress(BlockingIOError):
            fcntl.flock(image, fcntl.LOCK_EX | fcntl.LOCK_NB)
            cache.remove(boot)
            boot.with_name(f".{boot.name}.lock").unlink(missing_ok=True)


def _boot_files(tree: Path, release: str, modules: list[str], config: kconfig.Options) -> Path:
    staging = cache.locate("own-kernel", str(tree))

    def build(folder: Path) -> None:
        if absent := kconfig.unmet(kconfig.parse(FRAGMENT.read_text()), config):
            say(f"this kernel boots, but some ULPs and options want {' '.join(absent)}")
        staging.mkdir(exist_ok=True)
        command = sandbox.command(
            rootfs.base(),
            sandbox.script("stage-tree.sh", release),
            read={"/mnt/tree": tree},
            write={"/mnt/out": staging},
        )
        step(f"copying what changed in {tree}", command)
        bootable.make(staging, release, folder)

    states = [(tree / name).stat() for name in (*PRODUCTS, *modules)]
    inputs = [[(state.st_size, state.st_mtime_ns) for state in states], bootable.recipe()]
    with cache.locked(staging):
        boot = cache.entry(staging.name, inputs, build)
        # Held until this process ends.
        fcntl.flock(os.open(boot / "vmlinuz", os.O_RDONLY), fcntl.LOCK_SH)
        _drop_unused(staging)
    return boot


def prepare(tree: Path) -> Kernel:
    source = (tree / "source").resolve() if (tree / "source/Makefile").exists() else tree
    config = _read_config(tree)
    _check_config(tree, source, config)
    release, modules = _check_built(tree)
    _mention_uncompiled(tree, source)
    toolchain = Toolchain.of_tree(tree, source, config)
    return Kernel(release, _boot_files(tree, release, modules, config), toolchain)
