import random

import numpy as np
import pytest
from numba import njit

from mailassist.foldering.confidence import Calibration, calibration_error
from mailassist.foldering.history import history
from mailassist.foldering.index import largest
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel, Offer
from mailassist.foldering.neighbours import SLOTS, solve_ridge
from mailassist.foldering.ranker import Inputs, Ranker
from mailassist.foldering.replay import replay
from mailassist.foldering.signals import CANDIDATES, SIGNALS, VOTES, Pool
from mailassist.mail.digest import Digest, Lesson, digest_of
from mailassist.mail.parsing import parse_message
from tests.mailboxes import TOPICS, about

OFFER = Offer(dict(enumerate(TOPICS, 1)), {})


def lessons_of(count, seed):
    chance = random.Random(seed)
    return [
        Lesson(message, digest_of(parse_message(about(OFFER.paths[folder], chance))), [folder])
        for message, folder in enumerate(chance.choices(list(OFFER.paths), k=count))
    ]


def model_of(lessons):
    model = FolderModel(Meaning(), Ranker.shipped())
    model.offer(OFFER)
    model.memorise(lessons)
    return model


def judged(model, lessons):
    return model.judge([each.message for each in lessons], [each.digest for each in lessons], ())


def assert_alike(verdicts, others):
    def words(verdict):
        return verdict.action, [(each.folder, each.reason) for each in verdict.suggestions]

    assert list(map(words, verdicts)) == list(map(words, others))
    assert [each.confidence for each in verdicts] == pytest.approx(
        [each.confidence for each in others], abs=1e-4
    )


@pytest.mark.parametrize("seed", range(5))
def test_forgetting_any_lessons_leaves_what_the_others_alone_teach(seed):
    *lessons, query = lessons_of(60, seed)
    forgotten = random.Random(seed).sample(range(len(lessons)), 25)
    model = model_of(lessons)
    model.forget(forgotten)
    fresh = model_of([each._replace(folders=[]) if each.message in forgotten else each for each in lessons])
    assert_alike(judged(model, [query]), judged(fresh, [query]))


def test_a_batch_gets_what_each_message_would_alone():
    lessons = lessons_of(300, 0)
    model = model_of(lessons[:100])
    assert_alike(judged(model, lessons), [judged(model, [each])[0] for each in lessons])


@pytest.mark.parametrize("count", [40, 1500])  # The larger has more rows of a term than are saved.
def test_a_saved_model_judges_and_learns_the_same(count):
    *lessons, late, query = lessons_of(count, 0)
    model = model_of(lessons)
    copy = FolderModel.from_arrays(
        Meaning(), Ranker.shipped(), {k: v.copy() for k, v in model.to_arrays().items()}
    )
    copy.offer(OFFER)
    assert copy.learn([late]) == model.learn([late])
    assert judged(copy, [query]) == judged(model, [query])


def test_a_trial_knows_no_folder_of_its_own_batch_but_the_earlier_ones():
    lessons, chance = lessons_of(400, 0), random.Random(0)
    others = [
        each if each.message < 395 else each._replace(folders=[chance.choice([1, 2])]) for each in lessons
    ]
    one, other = (model_of(each[:390]).learn(each[390:]) for each in (lessons, others))
    assert [one[each].suggestions[0].folder for each in range(390, 396)] == [
        other[each].suggestions[0].folder for each in range(390, 396)
    ]
    assert one[395] == other[395] and one[399] != other[399]


def test_mail_that_was_passed_over_needs_more_evidence_than_new_mail():
    *lessons, query = lessons_of(12, 0)
    model = model_of([*lessons, query._replace(folders=[])])
    [new] = judged(model, [query])
    model.offer(OFFER._replace(pools={9: Pool.INBOX}))
    model.memorise([query._replace(folders=[9])])
    [left] = judged(model, [query])
    assert left.suggestions[0].folder == new.suggestions[0].folder
    odds_left, odds_new = (1 / (1 / each.suggestions[0].confidence - 1) for each in (left, new))
    assert odds_left < odds_new / 1.5


def test_ridge_votes_match_an_exact_solution():
    points = np.abs(np.random.default_rng(0).normal(size=(SLOTS, 60))) ** 3
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    gram, votes = points @ points.T, np.zeros(SLOTS, np.float32)
    exact = np.linalg.solve(gram[1:, 1:] + 0.4 * np.eye(SLOTS - 1), gram[0, 1:])
    solve = njit(lambda gram, votes, spare: solve_ridge(gram, 1.4, votes, spare))
    solve(gram.astype(np.float32), votes, np.zeros((3, SLOTS), np.float32))
    np.testing.assert_allclose(votes[1:], exact, atol=1e-2)


def test_a_folders_vote_is_that_of_a_ridge_regression_on_all_the_mail():
    lessons = lessons_of(41, 0)
    model = model_of([*lessons[:40], lessons[40]._replace(folders=[])])
    mail = model._with_weights(range(41), [each.digest for each in lessons])
    mix, table = np.array([1.0, 0.4, 0.5]), np.zeros((41, len(model.index.tables.terms)))
    for row, uses in zip(table, np.split(mail.uses, mail.use_bounds[1:-1]), strict=True):
        uses = uses[uses["field"] < len(mix)]
        row[uses["term"]] = uses["weight"] * np.sqrt(mix[uses["field"]])
    gram = table @ table.T
    votes = np.linalg.solve(gram[:40, :40] + 0.6 * np.eye(40), gram[40, :40])
    expected = np.bincount([model._column_of[each.folders[0]] for each in lessons[:40]], votes)
    [(_, evidence)] = model._evidence([40], [lessons[40].digest])
    present = evidence.columns[0] >= 0
    assert expected.max() > 0.5
    np.testing.assert_allclose(
        evidence.signals[0, present, VOTES], expected[evidence.columns[0, present]], atol=0.01
    )


@pytest.mark.parametrize(
    ("folders", "is_decided"), [([1] * 10, True), ([1] * 9, False), ([1] * 30 + [2], False)]
)
def test_the_history_decides_only_when_enough_related_mail_all_went_one_way(folders, is_decided):
    digest = lessons_of(1, 0)[0].digest
    model = model_of([Lesson(message, digest, [folder]) for message, folder in enumerate(folders)])
    mail, view = model._with_weights([99], [digest]), model._current_view()
    sights = model.index.sights(mail.messages, np.array([len(folders)]))
    assert history(model.index, view.columns, mail, sights, len(view.sizes)).is_decided.tolist() == [
        is_decided
    ]


def test_the_largest_values_are_those_that_sorting_gives_and_the_earlier_wins_a_tie():
    generator = np.random.default_rng(0)
    for _ in range(300):
        levels, best = generator.choice([2, 5, 1000, 10**6]), np.zeros(generator.integers(2, 40), np.int32)
        values = (generator.integers(levels, size=generator.integers(80)) ** 3 / 7).astype(np.float32)
        order = [place for place in np.argsort(-values, kind="stable") if values[place]]
        assert best[: largest.py_func(values, best)].tolist() == sorted(order[: len(best)])


def test_the_rankers_gradient_matches_finite_differences():
    generator = np.random.default_rng(0)
    ranker = Ranker(*(weights.astype(float) for weights in Ranker.shipped()))
    signals, context = (
        generator.random((3, CANDIDATES, SIGNALS)) / 4,
        generator.random((3, len(ranker.shared))),
    )
    inputs, right = Inputs(signals, context, np.ones((3, CANDIDATES), bool)), np.eye(3, CANDIDATES)
    nudge = Ranker(*(1e-7 * generator.normal(size=weights.shape) for weights in ranker))
    chances, units = ranker.weigh(inputs)
    predicted = sum(map(np.vdot, ranker.gradient(inputs, units, chances - right), nudge))
    moved, _ = Ranker(*map(np.add, ranker, nudge)).weigh(inputs)
    assert np.sum(right * np.log(chances / moved)) == pytest.approx(predicted, rel=1e-2)


def calibrated(outcomes, slips=0.0):
    """Gives what a chance of .95 becomes. An outcome is 0 for a miss, 1 for a hit and 2 for unfiled mail."""
    trials = np.array([(message, 0.95, outcome, slips) for message, outcome in enumerate(outcomes)])
    return Calibration(trials.reshape(-1, 4)).corrected(np.array([0.95]))[0]


def test_calibration_counts_unfiled_mail_as_misses_unless_the_user_lets_mail_slip():
    assert calibrated([]) == pytest.approx(0.95, abs=1e-3)
    assert calibrated([1, 1, 1, 0, 0] * 80) == pytest.approx(0.6, abs=0.03)
    assert calibrated([1, 1, 1, 2, 2] * 80) == pytest.approx(0.6, abs=0.03)
    assert calibrated([1, 1, 1, 2, 2] * 80, slips=0.4) > 0.93


def test_calibration_error():
    confidence, right = np.array([0.95, 0.95, 0.25, 0.25]), np.array([True, False, False, False])
    assert calibration_error(confidence, right) == pytest.approx((0.45 + 0.25) / 2)


def test_mail_without_a_date_is_ranked_by_its_content():
    def from_ada(digest, dated):
        return digest._replace(sender="ada@example.org", date=digest.date if dated else None)

    chance, model = random.Random(0), model_of([])
    # One folder at a time, so that the model comes to trust recency. The first has no dates.
    for message, folder in enumerate(sorted(list(OFFER.paths) * 45), 100):
        digest = digest_of(parse_message(about(OFFER.paths[folder], chance, sender="ada@example.org")))
        model.learn([Lesson(message, from_ada(digest, dated=folder > 1), [folder])])
    new = [each._replace(digest=from_ada(each.digest, dated=False)) for each in lessons_of(60, 9)]
    assert [[each.suggestions[0].folder] for each in judged(model, new)] == [each.folders for each in new]


def hard_mailbox(count):
    """Thirty topics share senders and most words, and come in bursts and threads. Ten have no folder."""
    chance, lessons, active = random.Random(0), [], list(range(5))
    for message in range(count):
        if chance.random() < 0.15:
            active[chance.randrange(5)] = chance.randrange(30)
        topic = chance.choice(active)
        words = [
            f"w{topic * 6 + chance.randrange(14)}" if chance.random() < 0.1 else f"w{chance.randrange(400)}"
            for _ in range(40)
        ]
        sender = f"p{(topic + int(chance.expovariate(0.5))) % 30}@x.example"
        subject = " ".join(words[:3])
        earlier = [
            each.digest.subject for each in lessons[-20:] if each.digest.message_id.endswith(f"@{topic}")
        ]
        if earlier and chance.random() < 0.25:
            subject = f"re {earlier[-1]}"
        digest = Digest(
            f"{message}@{topic}",
            message * 20_000,
            sender,
            "",
            "me@x.example",
            "",
            "",
            subject,
            " ".join(words[3:]),
        )
        lessons.append(Lesson(message, digest, [topic if topic % 3 else 99]))
    return lessons


def test_ranking_and_sureness_stay_good_on_a_hard_mailbox():
    lessons = hard_mailbox(1200)
    offer = Offer({topic: f"F{topic}" for topic in range(30) if topic % 3}, {99: Pool.INBOX})
    outcomes = list(
        replay(lambda a, b: lessons[a:b], len(lessons), offer, lambda _: Meaning(), Ranker.shipped())
    )
    filed = [each for each in outcomes if each.folders != [99] and not each.is_first]
    sure = [each.right_within(1) for each in outcomes if each.sure]
    # The shipped model scores .78, .93 and 118 sure at .98 here.
    assert np.mean([each.right_within(1) for each in filed]) > 0.765
    assert np.mean([each.right_within(3) for each in filed]) > 0.91
    assert len(sure) > 90 and np.mean(sure) > 0.95
