# SPDX-License-Identifier: GPL-2.0
"""explain against rw.c as it reads. The guests' test_command_explain.py checks it as it runs."""

import pytest


@pytest.mark.parametrize(
    ("words", "path", "wrs", "mrs", "reason"),
    [
        ("--read --segments 1", "single_wr", 1, 0, "max_sgl_rd=0"),
        ("--read --segments 2", "multi_wr", 1, 0, "max_sgl_rd=0"),
        ("--read --segments 33", "multi_wr", 2, 0, "max_sgl_rd=0"),
        ("--read --segments 32 max_sge_rd=1", "multi_wr", 32, 0, "transport=roce"),
        ("--read --segments 32 max_send_sge=4", "multi_wr", 8, 0, "transport=roce"),
        ("--read --segments 32 --qp-sges 5", "multi_wr", 7, 0, "transport=roce"),
        ("--write --segments 32 max_sge_rd=1", "multi_wr", 1, 0, "WRITE"),
        ("--profile mlx5 --read --segments 3", "multi_wr", 1, 0, "within max_sgl_rd=3"),
        ("--profile mlx5 --read --segments 4", "mr", 2, 1, "more than max_sgl_rd=3"),
        ("--profile mlx5 --read --segments 256", "mr", 2, 1, "max_sgl_rd=3"),
        ("--profile mlx5 --read --segments 257", "mr", 4, 2, "max_sgl_rd=3"),
        ("--profile mlx5 --write --segments 31", "multi_wr", 2, 0, "WRITE"),
        ("--profile mlx5 --read --segments 32 --bvec", "multi_wr", 2, 0, "ignores max_sgl_rd=3"),
        ("--profile mlx5 --read --segments 1 --bvec", "single_wr", 1, 0, "max_sgl_rd=3"),
        ("--profile cxgb4 --read --segments 1", "mr", 2, 1, "transport=iwarp"),
        ("--profile cxgb4 --read --segments 129 --bvec", "mr", 4, 2, "transport=iwarp"),
        ("--profile cxgb4 --write --segments 18", "multi_wr", 2, 0, "WRITE"),
        ("--profile cxgb4 --read --segments 3 transport=roce", "multi_wr", 3, 0, "roce"),
        ("--write --segments 1 --force-mr", "mr", 2, 1, "force_mr"),
        ("--read --segments 2 --force-mr --bvec", "mr", 2, 1, "force_mr"),
        ("--read --segments 4294967295 max_sge_rd=1", "multi_wr", 2**32 - 1, 0, "roce"),
    ],
)
def test_the_path_and_its_cost(tool, words, path, wrs, mrs, reason):
    plan = tool.json("explain", *words.split())
    assert (plan["path"], plan["wrs"], plan["mrs"]) == (path, wrs, mrs)
    assert reason in plan["reason"]
    text = tool("explain", *words.split())
    assert text.startswith(f"path   {path}\nwhy    {plan['reason']}\n")
    assert f"posts  {wrs} WR" in text and f" and {mrs} MR" in text


def test_only_an_iwarp_read_invalidates_its_own_mr(tool):
    def plan(*words):
        result = tool.json("explain", "--segments", 4, *words)
        return result["opcode"], result["local_inv_on_reuse"]

    assert plan("--read", "--profile", "siw") == ("READ_WITH_INV", 0)
    assert plan("--write", "--profile", "siw", "--force-mr") == ("WRITE", 1)
    assert plan("--read", "--profile", "mlx5") == ("READ", 1)


@pytest.mark.parametrize(
    ("words", "note"),
    [
        ("--profile mlx5 --read --segments 32", "pool is empty: multi_wr with 2 WRs"),
        ("--read --segments 32 --bvec", "5 send SGEs, so it posts 7 WRs"),
        ("--profile minimal --read --segments 386", "386 WRs exceed max_qp_wr=385"),
        ("--write --segments 2 max_msg_sz=4096", "8192 bytes exceed max_msg_sz=4096"),
        ("--read --segments 2 --force-mr max_mr_size=4096", "exceed max_mr_size=4096"),
        ("--read --segments 1 max_qp_init_rd_atom=0", "allows no READ"),
    ],
)
def test_notes(tool, words, note):
    assert note in tool("explain", *words.split())
    assert tool.json("explain", "--write", "--segments", 2)["notes"] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--segments 1", "either --read or --write"),
        ("--read --write --segments 1", "either --read or --write"),
        ("--read", "needs --segments N"),
        ("--read --segments 0", "outside the range 1 to 4294967295"),
        ("--read --segments -1", "not a number"),
        ("--read --segments 1 --qp-sges 33", "outside the range 1 to 32"),
        ("--read --segments 9 --force-mr max_fast_reg_page_list_len=0", "does not allow"),
        ("--read --segments 9 --profile mlx5 max_fast_reg_page_list_len=0", "does not allow"),
    ],
)
def test_bad_questions_are_refused(tool, words, message):
    assert message in tool.error("explain", *words.split())
