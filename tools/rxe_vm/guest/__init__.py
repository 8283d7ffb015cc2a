# SPDX-License-Identifier: GPL-2.0
"""Code that runs inside a guest, where any command can import it."""
