# SPDX-License-Identifier: GPL-2.0
"""Dumps of ibv_devinfo, as people paste them. Those in dumps/ are made up."""

import re
import textwrap
from pathlib import Path

import pytest

DUMPS = {path.stem: path.read_text() for path in Path(__file__).with_name("dumps").iterdir()}
MLX5, MLX4 = DUMPS["mlx5"], DUMPS["mlx4"]
BRIEF = re.sub(r"(?s)\tmax_mr_size.*?(?=\t\tport:)|\t+max_msg_sz.*", "", MLX5)


def changed(dump, **fields):
    for name, value in fields.items():
        dump, count = re.subn(rf"\b{name}:.*", f"{name}:\t{value}", dump)
        assert count
    return dump


def prefixed(prefix, dump=MLX5):
    return "".join(f"{prefix}{line}\n" for line in dump.splitlines())


@pytest.fixture
def imported(tool):
    return lambda dump, *words: tool.json("import", *words, stdin=dump)


def values(result, *caps):
    return [(result["caps"][cap], result["sources"][cap]) for cap in caps]


@pytest.mark.parametrize("family", sorted(DUMPS))
def test_the_ids_choose_the_base_and_the_file_reads_back(tool, imported, family):
    result = imported(DUMPS[family])
    assert (result["profile"], result["warnings"]) == (family, [])
    assert tool("import", "-o", "out", stdin=DUMPS[family]) == ""
    assert tool.json("resolve", "out")["caps"] == result["caps"]


def test_each_value_is_marked(tool, imported):
    assert values(
        imported(MLX5), "max_qp_wr", "max_sgl_rd", "max_msg_sz", "max_cq_moderation_period",
        "num_comp_vectors", "transport", "atomic_cap", "mw_type_2", "flush", "enforce",
    ) == [
        (32768, "dump"), (3, "assumed"), (2**30, "dump"), (4095, "dump"), (63, "dump"),
        ("roce", "dump"), ("hca", "dump"), ("on", "dump"), ("off", "dump"), ("strict", "assumed"),
    ]  # fmt: skip
    file = tool("import", stdin=MLX5)
    marks = dict(re.findall(r"^(\w+)=\S+ +# (from the dump|assumed)", file, re.M))
    words = {"dump": "from the dump", "assumed": "assumed"}
    assert marks == {cap: words[source] for cap, source in imported(MLX5)["sources"].items()}


def test_what_is_not_modelled_is_listed(tool, imported):
    listed = imported(MLX5)["not_modelled"]
    assert {"XRC", "on-demand paging", "device memory", "max_tso 262144"} <= set(listed)
    assert not any("max_ee_rd_atom" in item or "max_cq" in item for item in listed)
    assert {"max_fmr 131072", "more ports than one"} <= set(imported(MLX4)["not_modelled"])
    assert "not modelled:\n#   automatic path migration\n" in tool("import", stdin=MLX5)


def test_a_zero_that_means_not_reported_keeps_the_base(imported):
    assert values(imported(DUMPS["qedr"]), "max_srq_sge", "max_res_rd_atom", "max_mcast_grp") == [
        (4, "assumed"), ("auto", "assumed"), (0, "dump"),
    ]  # fmt: skip
    assert values(imported(MLX4), "max_ah", "max_mw") == [(32767, "assumed"), (524287, "assumed")]
    result = imported(changed(MLX5, max_sge_rd=0, max_srq=0, max_mtu="invalid MTU (0)"))
    assert values(result, "max_sge_rd", "max_srq", "max_mtu") == [
        (30, "assumed"), (0, "dump"), (4096, "assumed"),
    ]  # fmt: skip
    assert values(imported(changed(MLX5, page_size_cap="0xc")), "page_size_cap")[0][1] == "assumed"


def test_max_sge_is_the_smaller_of_two_limits(imported):
    caps = ("max_send_sge", "max_recv_sge", "max_sge_rd")
    assert values(imported(DUMPS["cxgb4"]), *caps) == [(17, "assumed"), (4, "dump"), (1, "dump")]
    result = imported(changed(MLX5, max_sge=8, max_sge_rd=0))
    assert values(result, *caps) == [(8, "dump"), (8, "dump"), (8, "assumed")]
    result = imported(MLX5.replace("max_sge:", "max_send_sge: 5\nmax_recv_sge:"))
    assert values(result, *caps[:2]) == [(5, "dump"), (30, "dump")]


def test_a_value_past_a_caps_range_is_cut_and_says_so(imported):
    result = imported(changed(MLX5, max_qp=2**24, max_srq=-1))
    assert values(result, "max_qp", "max_srq") == [(16777000, "dump"), (2**31 - 1, "dump")]
    assert "16777216" in result["remarks"]["max_qp"]


def test_the_dump_decides_the_transport(imported):
    result = imported(changed(DUMPS["e810"], transport="iWARP (1)"))
    assert (result["profile"], result["caps"]["transport"]) == ("e810", "iwarp")
    result = imported(changed(MLX5, transport="usNIC (2)"))
    assert values(result, "transport") == [("roce", "assumed")]
    assert 'transport "usNIC"' in result["not_modelled"]


def test_an_unknown_adapter_gets_a_warning_or_a_base(tool, imported):
    dump = changed(MLX5, vendor_id="0x19e5")
    output, warning = tool.run("import", stdin=dump)
    assert "no profile matches vendor 0x19e5, part 4119" in warning and "--base" in warning
    assert "# Warning: no profile matches" in output and "\nprofile=rxe\n" in output
    result = imported(dump, "--base", "qedr")
    assert (result["profile"], result["warnings"]) == ("qedr", [])
    Path("base").write_text("profile=mlx4 max_sgl_rd=7")
    assert values(imported(MLX5, "--base", "base"), "max_sgl_rd") == [(7, "assumed")]


def test_a_dump_that_is_cut_short_gets_a_warning(imported):
    result = imported(MLX5.partition("\tmax_cq:")[0])
    assert "lacks at least max_cqe, max_qp_rd_atom" in result["warnings"][0]
    assert values(result, "max_qp_wr", "max_cqe") == [(32768, "dump"), (4194303, "assumed")]


def test_a_small_mtu_gets_a_warning(imported):
    assert "netdev MTU under 2048" in imported(changed(MLX5, max_mtu="1024 (3)"))["warnings"][0]


PASTED = {
    "crlf": "\ufeff" + MLX5.replace("\n", "\r\n"),
    "spaces": MLX5.expandtabs(),
    "one_space": re.sub(r"\t+", " ", MLX5),
    "no_space": MLX5.replace("\t", ""),
    "no_break_spaces": MLX5.expandtabs().replace(" ", "\u00a0"),
    "quoted": prefixed("> "),
    "quoted_twice": prefixed(">>", MLX5.expandtabs()),
    "wrapped": prefixed("> ", re.sub(r":\t+", ":\n", MLX5)),
    "one_line": " ".join(MLX5.split()),
    "double_spaced": MLX5.replace("\n", "\n\n"),
    "pdsh": prefixed("node01: "),
    "ci_log": prefixed("2026-01-02T03:04:05.678Z "),
    "hex": changed(MLX5, max_qp_wr="0x8000", vendor_part_id="0x1017", vendor_id=713),
    "upper": MLX5.upper(),
    "mail": f"Subject: max_cqe: 5\n\n```\n$ ibv_devinfo -v\n{MLX5}```\nIs max_sge: too low?\n",
    "no_hca_id": MLX5.replace("hca_id:\tmlx5_0", ""),
    "twice": MLX5 + prefixed("> "),
    "brief_first": BRIEF + MLX5,
    "two_functions": MLX5 + changed(MLX5, hca_id="mlx5_1"),
}


@pytest.mark.parametrize("how", PASTED)
def test_a_pasted_dump_gives_what_a_clean_one_does(imported, how):
    clean, pasted = imported(MLX5), imported(PASTED[how])
    for key in ("profile", "caps", "sources", "not_modelled", "warnings"):
        assert pasted[key] == clean[key]


def test_a_reflowed_dump_does_too(imported):
    assert imported(textwrap.fill(" ".join(MLX5.split()), 72))["caps"] == imported(MLX5)["caps"]


def test_devices_that_differ_must_be_chosen_among(tool, imported):
    both = MLX5 + DUMPS["cxgb4"]
    error = tool.error("import", stdin=both)
    assert "--device" in error and '1  "mlx5_0"' in error and '2  "cxgb4_0"' in error
    assert imported(both, "--device", "cxgb4_0") == imported(DUMPS["cxgb4"])
    assert imported(both, "--device", "1") == imported(MLX5)
    assert 'it has "mlx5_0", "cxgb4_0"' in tool.error("import", "--device", "x", stdin=both)


def test_ports_that_differ_must_be_chosen_among(tool, imported):
    dump = MLX4.replace("4096 (5)", "2048 (4)", 1)
    assert "choose one with --port" in tool.error("import", stdin=dump)
    assert [imported(dump, "--port", port)["caps"]["max_mtu"] for port in (1, 2)] == [2048, 4096]
    assert "no port 3" in tool.error("import", "--port", 3, stdin=dump)


REFUSED = {
    "brief": (BRIEF, "made without -v"),
    "empty": ("", "not the output of `ibv_devinfo -v`"),
    "ibstat": ("CA 'mlx5_0'\n\tCA type: MT4119\n", "not the output of `ibv_devinfo -v`"),
    "run_together": (MLX5 + MLX4.replace("hca_id", ""), "here, but"),
    "no_number": (changed(MLX5, max_qp_wr="32,768"), ':13: max_qp_wr: "32,768" is not a number'),
    "no_value": (changed(MLX5, max_qp=""), 'max_qp: "" is not a number'),
    "odd_mtu": (changed(MLX5, max_mtu=1500), "1500 is not a power of two"),
    "utf16": (MLX5.encode("utf-16"), "UTF-16"),
    "large": (MLX5 * 3000, "limit of 4 MiB"),
    "many": (MLX5 * 257, "limit of 256 devices"),
}


@pytest.mark.parametrize("how", REFUSED)
def test_a_useless_dump_is_refused_and_writes_nothing(tool, how):
    dump, message = REFUSED[how]
    Path("out").write_text("kept")
    assert message in tool.error("import", "-o", "out", stdin=dump)
    assert Path("out").read_text() == "kept"
