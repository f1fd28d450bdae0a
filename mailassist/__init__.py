"""A desktop email assistant that learns your folders, on your own machine."""

import logging
import os

from platformdirs import user_cache_path

__version__ = "0.2.0"

# Until log.py gives it a file, the log goes nowhere. Python would print it.
logging.getLogger(__name__).addHandler(logging.NullHandler())

# The matrices here are small, and sharing one between threads costs more than it saves.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# numba reads this when it is imported. Its default, beside the code, fails in read-only and frozen installs.
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("mailassist", False) / f"kernels-{__version__}"))
