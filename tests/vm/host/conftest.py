# SPDX-License-Identifier: GPL-2.0
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tools"))
