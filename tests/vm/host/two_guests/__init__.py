# SPDX-License-Identifier: GPL-2.0
"""Two guests on one cable, driven from the host."""
