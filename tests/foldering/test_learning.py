import random

import numpy as np
import pytest

from mailassist.foldering.calibration import Calibration, calibration_error
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel
from mailassist.foldering.neighbour_kernels import SLOTS, ridge_votes
from mailassist.foldering.ranker import Ranker
from mailassist.foldering.signals import GROUPS
from mailassist.foldering.terms import domain_of
from mailassist.mail.digest import digest_of
from mailassist.mail.parsing import parse_message
from tests.mailboxes import TOPICS, about

PATHS = dict(enumerate(TOPICS, 1))


def digests(count, seed):
    chance = random.Random(seed)
    folders = chance.choices(list(PATHS), k=count)
    return [(digest_of(parse_message(about(PATHS[folder], chance))), [folder]) for folder in folders]


def model_of(lessons):
    model = FolderModel(Meaning(None), Ranker.shipped())
    model.offer(PATHS)
    for message, lesson in lessons:
        model.learn(message, *lesson, trial=False)
    return model


@pytest.mark.parametrize("seed", range(5))
def test_forgetting_any_lessons_leaves_what_the_others_alone_teach(seed):
    *lessons, (query, _) = digests(60, seed)
    forgotten = random.Random(seed).sample(range(len(lessons)), 25)
    model = model_of(enumerate(lessons))
    for message in forgotten:
        model.learn(message, lessons[message][0], [])
    fresh = model_of(each for each in enumerate(lessons) if each[0] not in forgotten)
    # One signal sums the weights that terms had on the day each message was learned.
    exact = np.arange(len(GROUPS)) != GROUPS.index("sender") - 1
    np.testing.assert_allclose(
        model.evidence(query).signals[:, exact], fresh.evidence(query).signals[:, exact], atol=2e-3
    )


def test_a_saved_model_ranks_and_learns_the_same():
    *lessons, late, (query, _) = digests(40, 0)
    model = model_of(enumerate(lessons))
    copy = FolderModel.from_arrays(Meaning(None), {k: v.copy() for k, v in model.to_arrays().items()})
    copy.offer(PATHS)
    assert copy.learn(98, *late) == model.learn(98, *late)
    assert copy.rank(99, query) == model.rank(99, query)


def test_ridge_votes_match_an_exact_solution():
    points = np.abs(np.random.default_rng(0).normal(size=(SLOTS, 60))) ** 3
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    gram = points @ points.T
    exact = np.linalg.solve(gram[1:, 1:] + 0.4 * np.eye(SLOTS - 1), gram[0, 1:])
    votes = ridge_votes(gram[None].astype(np.float32), np.array([1.4], np.float32))
    np.testing.assert_allclose(votes[0, 1:], exact, atol=5e-3)


def test_the_rankers_gradient_matches_finite_differences():
    generator = np.random.default_rng(0)
    ranker = Ranker(*(weights.astype(float) for weights in Ranker.shipped()))
    signals, errors = generator.random((5, len(GROUPS))), generator.normal(size=5)
    nudge = Ranker(*(1e-6 * generator.normal(size=weights.shape) for weights in ranker))
    moved = Ranker(*map(np.add, ranker, nudge))
    predicted = sum(map(np.vdot, ranker.gradient(signals, errors), nudge))
    assert errors @ (moved.scores(signals) - ranker.scores(signals)) == pytest.approx(predicted, rel=1e-2)


def test_calibration_corrects_overconfidence():
    calibration = Calibration()
    assert calibration.confidences(np.array([0.95, 0.03])) == pytest.approx([0.95, 0.03], abs=1e-3)
    for message in range(400):
        calibration.record(message, 0.95, message % 10 < 6)
    assert calibration.confidences(np.array([0.95]))[0] == pytest.approx(0.6, abs=0.03)


def test_calibration_error():
    confidence, right = np.array([0.95, 0.95, 0.25, 0.25]), np.array([True, False, False, False])
    assert calibration_error(confidence, right) == pytest.approx((0.45 + 0.25) / 2)


@pytest.mark.parametrize(
    ("address", "domain"),
    [("a@alerts.bank.example", "bank.example"), ("a@mail.shop.co.uk", "shop.co.uk"), ("nobody", "")],
)
def test_domain(address, domain):
    assert domain_of(address) == domain


def test_mail_without_a_date_is_ranked_by_its_content():
    def from_ada(digest, dated):
        return digest._replace(sender="ada@example.org", date=digest.date if dated else None)

    chance, model = random.Random(0), model_of([])
    # One folder at a time, so that the model comes to trust recency. The first has no dates.
    for message, folder in enumerate(sorted(list(PATHS) * 45)):
        digest = digest_of(parse_message(about(PATHS[folder], chance, sender="ada@example.org")))
        model.learn(message, from_ada(digest, dated=folder > 1), [folder])
    for digest, folders in digests(60, 9):
        assert model.rank(999, from_ada(digest, dated=False))[0].folder in folders
