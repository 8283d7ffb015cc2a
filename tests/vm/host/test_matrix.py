# SPDX-License-Identifier: GPL-2.0
"""A slice of `make matrix`, and its page."""

import json
import shutil

import pytest
from calling import call

from rxe_matrix import page

SLICE = ["--kernel=stable", "--profile=cxgb4", "--ulp=nvme", "--ulp=rds"]


def cells_in(folder):
    return json.loads((folder / "matrix.json").read_text())["cells"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Each cell is run as a shard of its own."""
    folder = tmp_path_factory.mktemp("matrix")
    for option in ("--shard=1/2", "--shard=2/2", "--collect"):
        result = call("tools/matrix", *SLICE, option, f"--results={folder}")
        assert result.returncode == 0, result.stdout + result.stderr
    return folder


def test_a_ulp_passes_every_step_on_iwarps_path(results):
    cell = cells_in(results)[0]
    assert (cell["ulp"], cell["verdict"]) == ("nvme", "pass")
    assert cell["steps"] == ["connect", "transfer", "reconnect", "teardown"]
    (target,) = cell["ends"]["server"]["consumers"]
    assert target["name"] == "nvmet_rdma"
    assert target["read"] == target["read_mr"] == target["read_inv"] > 0


def test_a_refusal_names_its_cap(results):
    cell = cells_in(results)[1]
    assert (cell["ulp"], cell["verdict"], cell["cap"]) == ("rds", "refusal", "transport")


def test_a_failure_that_nothing_explains_fails_the_matrix(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "copy")
    outcome = {"status": 121, "said": "the kernel warned\n"}
    (folder / "stable-nvme-cxgb4/run.json").write_text(json.dumps(outcome))
    result = call("tools/matrix", "--collect", f"--results={folder}")
    assert result.returncode == 1
    assert "not a known finding: stable nvme cxgb4: the kernel warned" in result.stdout


def test_the_page_needs_no_other_file_and_keeps_text_as_text(results):
    cells = cells_in(results)
    cells[0]["why"] = cells[0]["ends"]["server"]["consumers"][0]["name"] = "<script>&"
    html = page.html(cells)
    assert html.count("&lt;script&gt;&amp;") == 2 and "<script" not in html
    assert html.count("href=") == html.count('href="#') == 4 and "src=" not in html
