"""The two papers' own experiments, which `evaluate --protocol paper` and `paper` run."""
