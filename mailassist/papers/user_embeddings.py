"""The experiment of Song and Lee 2017: three linear learners on four sets of features."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC

from mailassist.foldering.meaning import PART, Meaning
from mailassist.foldering.model import FolderModel, Offer
from mailassist.foldering.ranker import Ranker
from mailassist.mail.digest import Lesson
from mailassist.progress import Progress

FOLDS = 5
DEFAULT = "default model"
_SMALL_FOLDER = 3
_PEOPLE_WEIGHT, _EMBEDDING_WEIGHT = 0.6, 0.35
_LEARNERS: dict[str, Any] = {
    "logistic regression": SGDClassifier("log_loss", alpha=2e-5, max_iter=10, tol=None, random_state=0),
    "averaged perceptron": SGDClassifier(
        "perceptron",
        penalty=None,
        learning_rate="constant",
        eta0=1,
        average=True,
        max_iter=5,
        tol=None,
        random_state=0,
    ),
    "linear SVM": LinearSVC(dual=True, tol=0.1, random_state=0),
}


class Result(NamedTuple):
    set: str
    messages: int
    learner: str
    features: str
    accuracy: float


def paper_results(
    filed: Sequence[Lesson], paths: Mapping[int, str], meaning: Meaning, ranker: Ranker, progress: Progress
) -> list[Result]:
    """Seeded cross-validation. A set is left out if it has too little mail or a single folder."""
    topical = [
        each._replace(folders=on_offer[:1])
        for each in filed
        if (on_offer := [f for f in each.folders if f in paths])
    ]
    sizes = Counter(each.folders[0] for each in topical)
    sets = {"Set1": topical, "Set2": [each for each in topical if sizes[each.folders[0]] > _SMALL_FOLDER]}
    results, right = [], Counter[tuple[str, str]]()
    for name, mail in sets.items():
        if len(mail) < 2 * FOLDS or len({each.folders[0] for each in mail}) < 2:
            continue
        if name == "Set1" or len(mail) < len(topical):
            right.clear()
            for done, (row, count) in enumerate(_trials(mail, paths, meaning, ranker)):
                progress(f"Scoring {name}", done, FOLDS * (4 * len(_LEARNERS) + 1))
                right[row] += count
        results += [Result(name, len(mail), *row, count / len(mail)) for row, count in right.items()]
    return results


def _trials(
    mail: Sequence[Lesson], paths: Mapping[int, str], meaning: Meaning, ranker: Ranker
) -> Iterator[tuple[tuple[str, str], int]]:
    """For each fold, learner and set of features, how many it got right."""
    digests, labels = [each.digest for each in mail], np.array([each.folders[0] for each in mail])
    # The placeholder keeps the vocabulary from being empty.
    words = CountVectorizer(ngram_range=(1, 3), tokenizer=str.split, token_pattern=None, lowercase=False)
    grams = words.fit_transform(digest.text or "_" for digest in digests)
    people = CountVectorizer(analyzer=str.split).fit_transform(f"<{d.sender} {d.recipients}" for d in digests)
    vectors = sparse.csr_array(meaning.of_messages(digests)[:, : 2 * PART])
    for train, test in KFold(FOLDS, shuffle=True, random_state=0).split(labels):
        text, headers = _tf_idf(grams, train), _PEOPLE_WEIGHT * _tf_idf(people, train)
        embedded = _EMBEDDING_WEIGHT * vectors
        blocks = {
            "SB": [text],
            "SB+Emb": [text, embedded],
            "SBFT": [text, headers],
            "SBFT+Emb": [text, headers, embedded],
        }
        for learner, estimator in _LEARNERS.items():
            for name, parts in blocks.items():
                features, guessed = sparse.hstack(parts, format="csr"), labels[train[0]]
                if len(set(labels[train])) > 1:
                    guessed = estimator.fit(features[train], labels[train]).predict(features[test])
                yield (learner, name), int(np.sum(guessed == labels[test]))
        model = FolderModel(meaning, ranker)
        model.offer(Offer({folder: paths[folder] for folder in labels[train].tolist()}, {}))
        model.learn_all((mail[each] for each in train), len(train))
        verdicts = model.judge([mail[each].message for each in test], [digests[each] for each in test])
        yield (DEFAULT, "all"), int(np.sum([each.suggestions[0].folder for each in verdicts] == labels[test]))


def _tf_idf(counts: sparse.csr_matrix, train: np.ndarray) -> sparse.csr_matrix:
    """Over the terms that two training messages share."""
    frequencies = counts[train].getnnz(axis=0)
    shared = counts[:, frequencies >= min(2, frequencies.max())]
    return TfidfTransformer(sublinear_tf=True).fit(shared[train]).transform(shared)
