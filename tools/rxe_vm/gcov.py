# SPDX-License-Identifier: GPL-2.0
"""Read what `gcov --json-format --stdout` prints."""

import json
import os
from collections import defaultdict

Reached = dict[str, dict[int, bool]]
"""For each file, its executable lines."""


def parse(text: str) -> Reached:
    """A line is reached if any of the text's documents says so."""
    reached: Reached = defaultdict(lambda: defaultdict(bool))
    for document in text.splitlines():
        for source in json.loads(document)["files"]:
            for line in source["lines"]:
                reached[os.path.normpath(source["file"])][line["line_number"]] |= line["count"] > 0
    return reached
