"""A desktop email assistant that learns your folders, on your own machine."""

import os

from platformdirs import user_cache_path

__version__ = "0.1.0"

# numba reads this when it is imported. Its default, beside the code, fails in read-only and frozen installs.
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("mailassist", False) / f"kernels-{__version__}"))
