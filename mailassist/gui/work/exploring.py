"""Tasks behind similar messages, people, insights and proposals."""

import numpy as np

from mailassist.gui.work.calls import WorkersLibrary


def similar(library: WorkersLibrary, message: int) -> np.ndarray:
    raise NotImplementedError
