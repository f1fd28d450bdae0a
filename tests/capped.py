"""Runs code in a process of its own, under the system's caps on its resources."""

import subprocess
import sys
from pathlib import Path

import pytest

resource = pytest.importorskip("resource", reason="this system has no caps on resources")


def run_capped(*arguments, **caps):
    """Caps go by the end of their RLIMIT_ name. FSIZE makes writes fail as on a full disk."""

    def set_caps():
        for name, cap in caps.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (cap, cap))

    line = [sys.executable, "-B", *map(str, arguments)]
    return subprocess.run(
        line, preexec_fn=set_caps, capture_output=True, text=True, cwd=Path(__file__).parent.parent
    )
