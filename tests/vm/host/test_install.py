# SPDX-License-Identifier: GPL-2.0
"""Each way of installing, on a Debian whose kernels came from apt.

The installing is done by --setup, where compiling is quick. The guest then boots that system's
kernel, and uses its /lib/modules in place of those that rxe-vm brings.
"""

import shutil
import subprocess
from pathlib import Path

import pytest
from calling import RXE_VM, call

from rxe_vm import CHECKOUT

pytestmark = pytest.mark.soak

SCRIPTS = Path(__file__).with_name("install")
MAIN_JOB = ["profile rxe", "wr_read 20 wr_read_sges 20 wr_reg_mr 20"]
STOCK_IS_BACK = ["kernel/drivers/infiniband/sw/rxe/rdma_rxe.ko.xz", "max_cqe 32767", "no tools"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=CHECKOUT, text=True)
    for name in filter(None, names.split("\0")):
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / "source" / name)
    return shutil.copytree(SCRIPTS, folder, dirs_exist_ok=True)


def boot(folder, setup, kernel, *command):
    options = ["--driver=stock", "--no-links", f"--kernel={kernel}", "--timeout=1800"]
    options += [f"--setup={setup}", "--setup-input=source", "--setup-input=debian.sh"]
    result = call(RXE_VM, "run", *options, "--", "sh", "-eu", *command, cwd=folder)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.splitlines()


def installed_kernels(folder, setup):
    """They may be newer than those in rxe-vm's cache."""
    return boot(folder, setup, "stable", "-c", "mount --bind / /mnt; ls -v /mnt/usr/lib/modules")


def test_packages_serve_the_kernel_and_its_upgrade_and_give_way_to_stock_rxe(folder):
    ours = ["updates/dkms/rdma_rxe.ko.xz", "/usr/bin/rxe-caps", *MAIN_JOB]
    old, new = installed_kernels(folder, "from-packages.sh")
    assert boot(folder, "from-packages.sh", old, "use.sh") == ours
    removal = ["dpkg", "--purge", "rxe-caps-dkms", "rxe-caps-tools"]
    assert boot(folder, "from-packages.sh", new, "use.sh", *removal) == ours + STOCK_IS_BACK


def test_make_install_outlives_its_clone_and_make_uninstall_undoes_it(folder):
    ours = ["updates/rdma_rxe.ko", "/opt/rxe/bin/rxe-caps", *MAIN_JOB]
    removal = ["make", "-C", "source", "uninstall", "PREFIX=/opt/rxe"]
    (kernel,) = installed_kernels(folder, "from-git.sh")
    assert boot(folder, "from-git.sh", kernel, "use.sh", *removal) == ours + STOCK_IS_BACK
