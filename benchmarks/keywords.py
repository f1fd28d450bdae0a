"""Cross-validate the keywords against people's keyphrases, beside plain TF-IDF."""

import json
import math
import re
import time
from collections import Counter
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from mailassist.mail.tokens import tokenize
from mailassist.tagging.keywords import Phrases, best_phrases, keywords, phrases
from mailassist.tagging.passage import read
from mailassist.tagging.words import Rarity

Key = tuple[str, ...]


def plain_words(text: str) -> list[str]:
    return re.findall(r"[a-z][a-z0-9]+", text.lower())


def key(phrase: str) -> Key:
    return tuple(word.removesuffix("s") for word in plain_words(phrase))


def f1(found: list[str], wanted: set[Key]) -> float:
    keys = set(map(key, found))
    return 2 * len(keys & wanted) / (len(keys) + len(wanted))


def plain_tfidf(texts: list[str]) -> list[list[str]]:
    counts = [Counter(plain_words(text)) for text in texts]
    holding = Counter(word for count in counts for word in count)
    idf = {word: math.log(len(texts) / n) for word, n in holding.items()}
    return [sorted(count, key=lambda word: (-count[word] * idf[word], word))[:5] for count in counts]


def fit(messages: list[Phrases], wanted: list[set[Key]]) -> dict[str, float]:
    """Choose the signals' weights by logistic regression."""
    rows, labels, shares = [], [], []
    for found, keys in zip(messages, wanted, strict=True):
        occurrences = Counter(found.stems)
        rows.append(
            np.array([*found.signals.values(), np.full(len(found.stems), np.log(len(found.stems)))]).T
        )
        labels += [
            key(found.passage.text(*span)) in keys for span in zip(found.starts, found.ends, strict=True)
        ]
        shares += [1 / occurrences[stems] for stems in found.stems]
    # The last column absorbs the message's length, which cannot change the order within it.
    model = LogisticRegression(max_iter=500).fit(np.vstack(rows), labels, shares)
    return dict(zip(found.signals, model.coef_[0, :-1].round(2).tolist(), strict=True))


def held_out(
    tuned_on: list[Phrases], scored: list[Phrases], wanted: list[set[Key]], splits: list
) -> np.ndarray:
    scores = np.zeros(len(scored))
    for train, test in splits:
        weights = fit([tuned_on[i] for i in train], [wanted[i] for i in train])
        scores[test] = [f1(best_phrases(scored[i], weights, 5), wanted[i]) for i in test]
    return scores


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--save", type=click.Path(path_type=Path), help="Write the weights chosen on all messages.")
def main(data: Path, save: Path | None) -> None:
    # A JSON object a line: id, subject, text, and keywords (a list for each annotator).
    labelled = data / "keywords" / "enron_keywords.jsonl"
    emails = [json.loads(line) for line in labelled.read_text(encoding="utf-8").splitlines()]
    texts = [f"{email['subject']} {email['text']}" for email in emails]
    wanted = [{key(phrase) for one in email["keywords"] for phrase in one} - {()} for email in emails]
    rarity = Rarity.count(" ".join(tokenize(text)) for text in texts)
    trained = [phrases(read(email["subject"], email["text"]), rarity) for email in emails]
    untrained = [phrases(read(email["subject"], email["text"]), Rarity()) for email in emails]
    if save:
        save.write_text(json.dumps(fit(trained, wanted), indent=2) + "\n", encoding="utf-8")

    folds = list(KFold(10, shuffle=True, random_state=0).split(emails))
    is_private = np.array([email["id"].startswith("EP") for email in emails])
    private, work = np.flatnonzero(is_private), np.flatnonzero(~is_private)
    plain = np.array([f1(*pair) for pair in zip(plain_tfidf(texts), wanted, strict=True)])
    results = {
        "Plain TF-IDF": plain,
        "mailassist, 10-fold": held_out(trained, trained, wanted, folds),
        "mailassist, 10-fold, before the library is trained": held_out(trained, untrained, wanted, folds),
        "mailassist, tuned on work mail and scored on private mail, and the reverse": held_out(
            trained, trained, wanted, [(work, private), (private, work)]
        ),
    }
    print("| Keywords | F1@5 | Standard error | Times plain TF-IDF |\n|---|---|---|---|")
    for name, scores in results.items():
        error = scores.std() / math.sqrt(len(scores))
        print(f"| {name} | {scores.mean():.3f} | {error:.3f} | {scores.mean() / plain.mean():.2f} |")
    started = time.process_time()
    for email in emails:
        keywords(email["subject"], email["text"], rarity)
    print(f"\n{(time.process_time() - started) / len(emails) * 1000:.2f} ms of CPU time a message")


if __name__ == "__main__":
    main()
