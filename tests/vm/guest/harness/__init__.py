# SPDX-License-Identifier: GPL-2.0
"""What the tests in a guest share. The fixtures that hand it out are in conftest.py."""
