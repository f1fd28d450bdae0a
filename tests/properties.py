"""Settings for property tests: seeded and quick."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st


def seeded(examples=100):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def jumble(pieces, max_size=30):
    """Strings or bytes made of the pieces that a parser cares about."""
    return st.lists(st.sampled_from(pieces), max_size=max_size).map(pieces[0][:0].join)
