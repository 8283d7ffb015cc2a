# SPDX-License-Identifier: GPL-2.0
"""rxe-vm as its users see it. None of this depends on the driver."""

import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from calling import HANG, PANIC, RXE_VM, SETUP, TIMEOUT, WARNING, call

from rxe_vm import CHECKOUT


def stock(*argv, cwd=CHECKOUT):
    return call(RXE_VM, "run", "--driver=stock", *argv, cwd=cwd)


@pytest.fixture(scope="module")
def faulty_checkout():
    """A checkout whose only module is misbehave.c. Its path is fixed so that builds are reused."""
    folder = CHECKOUT / "build/faulty-checkout"
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("include", "tools"):
        shutil.copytree(CHECKOUT / part, folder / part)
    shutil.copy(Path(__file__).with_name("misbehave.c"), folder)
    (folder / "Kbuild").write_text("obj-m += misbehave.o\n")
    return folder


@pytest.fixture
def misbehave(faulty_checkout, tmp_path):
    def run(script, *options):
        log = tmp_path / "console"
        argv = ["run", "--no-links", f"--console-log={log}", *options, "--", "sh", "-ec", script]
        result = call(faulty_checkout / "tools/rxe-vm", *argv, cwd=tmp_path)
        assert log.exists(), result.stderr
        return result, log.read_text(errors="replace")

    return run


def test_command_gets_its_words_and_folders_and_returns_its_output_and_status(tmp_path):
    here, other = tmp_path / "a b,'c", tmp_path / "other"
    here.mkdir()
    other.mkdir()
    (other / "input").write_text("from the host")
    word = "$(reboot) 'x' \"y\" *"
    script = """
        cp "$2/input" output
        echo "$1"; id -u; ulimit -l; nproc; seq 100000
        echo complaint >/dev/stderr
        sleep 1000 &
        exit 7
    """
    options = ["--no-links", "--cpus=1", f"--share={other}"]
    result = stock(*options, "--", "sh", "-c", script, "sh", word, other, cwd=here)

    assert result.returncode == 7, result.stderr
    numbers = [str(number) for number in range(1, 100001)]
    assert result.stdout.splitlines() == [word, "0", "unlimited", "1", *numbers]
    assert "complaint" in result.stderr.splitlines()
    assert (here / "output").read_text() == "from the host"


def test_traffic_between_the_devices_crosses_the_veth_pair():
    script = """
        ping_across() {
            rping -s -a "$1" -C 50 &
            until rdma resource show cm_id | grep -q LISTEN; do sleep 0.1; done
            rping -c -a "$1" -I "$2" -C 50 -V
            wait
            cat "/sys/class/net/$RXE_NETDEV/statistics/tx_packets"
        }
        ping_across "$RXE_ADDR" "$RXE_PEER_ADDR"
        ping_across "$RXE_ADDR6" "$RXE_PEER_ADDR6"
        cat /sys/class/net/lo/statistics/tx_packets
        cat "/sys/class/infiniband/$RXE_PEER_DEV/ports/1/gids/$RXE_PEER_GID_INDEX"
        basename "$(readlink /sys/class/net/eth1/device/driver)"
    """
    result = stock("--e1000", "--timeout=120", "--", "sh", "-ec", script)

    assert result.returncode == 0, result.stderr
    after_ipv4, after_ipv6, on_lo, gid, nic = result.stdout.splitlines()
    assert int(after_ipv4) >= 200
    assert int(after_ipv6) - int(after_ipv4) >= 200
    assert on_lo == "0"
    assert gid == "0000:0000:0000:0000:0000:ffff:c000:0202"
    assert nic == "e1000"


def test_warning_fails_a_command_that_succeeds(misbehave):
    result, console = misbehave("modprobe misbehave fault=warn; echo finished")
    assert result.returncode == WARNING, result.stderr
    assert result.stdout == "finished\n"
    assert "misbehave_init" in result.stderr
    assert "Call Trace:" in console


def test_declared_warning_is_tolerated(misbehave):
    result, console = misbehave(
        """python3 -c '
from rxe_vm.guest import kmsg, shell
with kmsg.expect_warning("WARNING: .*misbehave_init"):
    shell.run("modprobe", "misbehave", "fault=warn")
'""",
        "--kernel=newest",
    )
    assert result.returncode == 0, result.stderr
    assert "Call Trace:" in console


def test_debug_kernel_finds_bad_accesses_lock_cycles_and_leaks(misbehave):
    result, console = misbehave(
        """for fault in lock-order use-after-free leak; do
            modprobe misbehave fault=$fault
            rmmod misbehave
        done""",
        "--kernel=debug",
        "--check-leaks",
    )
    assert result.returncode == WARNING, result.stderr
    assert "console: WARNING: possible circular locking" in result.stderr
    assert "console: BUG: KASAN: slab-use-after-free" in result.stderr
    assert "console: kmemleak: " in result.stderr
    assert "unreferenced object" in console


def test_hung_task_ends_the_run(misbehave):
    result, console = misbehave(
        "echo 2 >/proc/sys/kernel/hung_task_timeout_secs; modprobe misbehave fault=hang"
    )
    assert result.returncode == HANG, result.stderr
    assert "misbehave_init" in console


def test_panic_ends_the_run_and_names_the_saved_console():
    result = stock("--no-links", "--", "sh", "-c", "echo c >/proc/sysrq-trigger")
    assert result.returncode == PANIC, result.stderr
    saved = Path(result.stderr.rpartition("the console is in ")[2].strip())
    assert "Kernel panic - not syncing: sysrq" in saved.read_text()


def test_timeout_ends_the_run_and_shows_blocked_tasks(misbehave):
    result, console = misbehave("modprobe misbehave fault=hang", "--timeout=5")
    assert result.returncode == TIMEOUT, result.stderr
    assert "misbehave_init" in console


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["SIGINT", "SIGKILL"])
def test_qemu_does_not_outlive_rxe_vm(number, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    argv = [RXE_VM, "run", "--driver=stock", "--no-links", "--", "sh", "-c", "echo up; sleep 600"]
    with subprocess.Popen(argv, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "up\n"
        (qemu,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        assert is_running(qemu)
        process.send_signal(number)
    deadline = time.monotonic() + 10
    while is_running(qemu) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not is_running(qemu)


def test_build_follows_edits_reports_errors_and_leaves_the_checkout_alone(faulty_checkout):
    def build():
        return call(faulty_checkout / "tools/rxe-vm", "build")

    source = faulty_checkout / "misbehave.c"
    original = source.read_text()
    source.write_text(original + "#error deliberate\n")
    broken = build()
    source.write_text(original)
    mended, again = build(), build()

    assert broken.returncode == SETUP
    assert "#error deliberate" in broken.stderr
    assert mended.returncode == 0, mended.stderr
    assert Path(mended.stdout.strip()).read_bytes().startswith(b"\x7fELF")
    assert "building" not in again.stderr
    names = {path.name for path in faulty_checkout.iterdir()}
    assert names == {"Kbuild", "include", "misbehave.c", "tools"}


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--kernel=5.4", "invalid choice"),
        ("--cap=max_qp", "CAP=VALUE"),
        ("--cap=max_qp=1", "stock rxe has no profiles or caps"),
        ("--profile=,", "the list is empty"),
        ("--shard=0/2", "I from 1 to N"),
        ("--shard=3/2", "I from 1 to N"),
        ("--env=1X=y", "variable's name"),
        ("--env=NOT_SET_ANYWHERE", "is not set here"),
        ("--user=a b", "UID[:GID]"),
        ("--cpu=-x", "processor model"),
        ("--ulp=tcp", "invalid choice"),
        ("--setup=no-such-script", "is none"),
        ("--setup=/usr/bin/true", "not UTF-8 text"),
        ("--setup-input=tools", "needs --setup"),
        ("--results=Makefile", "is a file"),
        ("--cpus=0", "from 1 to 255"),
        ("--memory=lots", "such as 4G"),
        ("--timeout=-1", "positive number"),
        ("--share=/no/such/folder", "is not a folder"),
        ("--share=/usr", "would hide the guest's /usr/bin"),
        ("--package=-oAPT::x", "package's name"),
        ("--allow-warning=(", "no regular expression"),
        ("--eth0-fd=99", "open socket"),
        ("--check-leaks", "needs --kernel debug"),
    ],
)
def test_bad_option_is_refused_with_its_cause(option, complaint):
    result = stock(option, "--", "true")
    assert result.returncode == SETUP
    assert complaint in result.stderr
