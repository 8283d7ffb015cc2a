# SPDX-License-Identifier: GPL-2.0
"""Every stock ULP under every profile. work runs in a guest, and the rest on the host."""
