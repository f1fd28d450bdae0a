import threading

import numpy as np
import pytest

from mailassist.embeddings.cbow import Document, train_cbow
from mailassist.embeddings.vectors import UNKNOWN, Embeddings
from mailassist.progress import Cancelled

TEAMS = ("garden", "ledger", "violin")


def team_mail(count=600):
    """Each team has its own words and four members. Any team may write on any topic, to its two lists."""
    random = np.random.default_rng(0)
    for number in range(count):
        team = TEAMS[number % 3]
        own = [f"{team}{word}" for word in random.integers(30, size=25)]
        topic = random.integers(5)
        common = [f"topic{topic}-{word}" for word in random.integers(30, size=25)]
        moods = [
            f"mood{number % 7}-{word}" for word in random.integers(10, size=8)
        ]  # of nobody in particular
        text = " ".join([*random.permutation(own + common), *moods])
        yield Document(text, f"{team}-{random.integers(4)}", [f"list-topic{topic}-{random.integers(2)}"])


@pytest.fixture(scope="module", params=[1, 3], ids="{} threads".format)
def trained(request):
    return train_cbow(team_mail(), threads=request.param)


@pytest.mark.parametrize(
    ("group", "size"), [*((team, 4) for team in TEAMS), ("list-topic0", 2), ("list-topic3", 2)]
)
def test_senders_and_recipients_lie_nearest_their_own_group(trained, group, size):
    nearest = trained.people.nearest(trained.people.matrix[trained.people.index[f"{group}-0"]], size)
    assert [name.rpartition("-")[0] for name, _ in nearest] == [group] * size


def test_words_lie_nearest_their_own_kind(trained):
    nearest = trained.words.nearest(trained.words.matrix[trained.words.index["mood2-0"]], 10)
    assert nearest[0] == ("mood2-0", pytest.approx(1))
    assert [word[:5] for word, _ in nearest] == ["mood2"] * 10


def test_characteristic_words_are_the_senders_own(trained):
    assert [word[:6] for word in trained.characteristic_words("violin-1", 5)] == ["violin"] * 5
    assert trained.characteristic_words("stranger", 5) == []


def test_unknown_person_is_trained_even_when_nobody_is_rare(trained):
    assert trained.people.keys[0] == UNKNOWN
    largest_starting_value = 0.01
    assert np.abs(trained.people.matrix[0]).max() > 3 * largest_starting_value


def test_rare_people_teach_the_unknown_person():
    mail = [
        document._replace(sender=f"once-{number}", recipients=[]) if "garden" in document.sender else document
        for number, document in enumerate(team_mail())
    ]
    embeddings = train_cbow(mail, threads=1)
    assert [key for key in embeddings.people.keys if "once" in key or key == UNKNOWN] == [UNKNOWN]
    likeliest = embeddings.tree.log_probabilities(embeddings.people.matrix[0]).argmax()
    assert embeddings.words.keys[likeliest].startswith("garden")


def test_one_thread_and_a_seed_give_the_same_vectors():
    first, again, other = (train_cbow(team_mail(60), threads=1, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_equal(first.to_arrays(), again.to_arrays())
    assert not np.array_equal(first.people.matrix, other.people.matrix)


@pytest.mark.parametrize(
    ("documents", "words", "people"),
    [
        ([], [], []),
        ([Document("", "", [])] * 2, [], []),
        ([Document("hello there", "ann", ["bob"])], [], []),
        ([Document("a a a", "ann", ["ann"])], ["a"], ["ann"]),
        ([Document("да 你好 你好", "a b", []), Document("", "x", [])] * 3, ["你好", "да"], ["a b", "x"]),
    ],
)
def test_tiny_corpora_train_and_survive_saving(documents, words, people, tmp_path):
    trained = train_cbow(documents)
    np.savez(tmp_path / "saved.npz", allow_pickle=False, **trained.to_arrays())
    with np.load(tmp_path / "saved.npz") as arrays:
        loaded = Embeddings.from_arrays(arrays)
    assert (loaded.words.keys, loaded.people.keys) == (words, [UNKNOWN, *people])
    assert loaded.words.matrix.shape == (len(words), 100)
    np.testing.assert_equal(loaded.people.matrix, trained.people.matrix)
    assert set(loaded.characteristic_words("ann", 3)) <= set(words)


def test_progress_comes_on_the_calling_thread_and_can_cancel():
    callers, threads_before = set(), threading.active_count()

    def progress(stage, done, total):
        callers.add(threading.current_thread())
        if total and done:
            assert done < total / 100
            raise Cancelled

    with pytest.raises(Cancelled):
        train_cbow(team_mail(), epochs=10_000, threads=2, progress=progress)
    assert callers == {threading.current_thread()}
    assert threading.active_count() == threads_before


def test_one_word_repeated_through_long_messages_does_not_blow_up():
    logs = [Document("0 " * 900 + f"row{number % 9} " * 100, "robot", ["robot"]) for number in range(50)]
    trained = train_cbow([*team_mail(200), *logs], threads=1)
    assert np.abs(trained.people.matrix).max() < 10
    assert np.abs(trained.words.matrix).max() < 10


def test_a_huge_corpus_gives_only_the_openings_of_later_documents(monkeypatch):
    monkeypatch.setattr("mailassist.embeddings.cbow.PLENTY_OF_WORDS", 100_000)
    trained = train_cbow(
        [Document("early " * 100, "", [])] * 1000 + [Document("late " * 100, "", [])], epochs=1
    )
    assert trained.tree.counts.tolist() == [100_000, 80]
