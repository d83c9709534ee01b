"""Times qvmap beside its peers. Run it as ./dev bench."""

import os

# Every figure for a compile or a first result is a cold one, here and in each child.
os.environ["QVMAP_NO_CACHE"] = "1"
