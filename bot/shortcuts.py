"""The one switch for the shortcuts. A shortcut may save time and nothing else, so a report is the same without."""

import os

# Read at each use, so that a test can turn it.
ENABLED = os.environ.get("FORESHOCK_SHORTCUTS") != "off"
