"""Builds the multilingual vectors, by running words and pieces of words through a sentence encoder."""

import json
import pickle
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
import spacy
import torch
import wordfreq
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge
from transformers import AutoModel, AutoTokenizer

from mailassist.embeddings.multilingual import CODES, DIMENSIONS, ROW, folded, key_of
from mailassist.embeddings.vectors import unit_rows

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# How many of each language's commonest words get a vector of their own.
_LARGE = "de fr es it pt nl ru pl"
_OTHERS = "ar bg ca cs da el fa fi he hi hu id ja ko lt lv mk ms nb ro sh sk sl sv tr uk ur vi zh"
WORDS = {"en": 60_000} | dict.fromkeys(_LARGE.split(), 25_000) | dict.fromkeys(_OTHERS.split(), 10_000)
_START, _END, _UNKNOWN = 0, 2, 3  # the encoder's special pieces
_CAPITAL_COST = (
    2  # in nats. Past it, the encoder knows a word better with a capital, as it does German nouns.
)
_LANGUAGE_AXES = 12
_WHITENING = 0.6
_HALF_WEIGHT_AT = 1e-3  # a word's share of its language's text
_MENDED_WHOLE, _MENDED_IN_PIECES = 0.3, 0.6  # the share of an English word's vector that is spaCy's
_LANGUAGE_SHARE = 0.02  # of the encoder's training text, roughly

Pieces = tuple[int, ...]


def is_word(text: str) -> bool:
    return bool(text) and all(unicodedata.category(character)[0] in "LM" for character in text)


class Vocabulary:
    """Each entry with the pieces that the encoder reads it as, its frequency and its likeliest language."""

    def __init__(self) -> None:
        tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        known = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["vocab"]
        scores = np.array([score for _, score in known])
        self.frequency: dict[str, float] = defaultdict(float)
        self.language: dict[str, str] = {}
        for language, count in WORDS.items():
            shares = wordfreq.get_frequency_dict(language)
            for word in filter(is_word, wordfreq.top_n_list(language, count)):
                if shares[word] > self.frequency[entry := folded(word)]:
                    self.frequency[entry], self.language[entry] = shares[word], language

        words = [word for word in self.frequency if word]
        spelled = [re.sub("σ$", "ς", word) for word in words]  # case-folding loses the final sigma
        lower, capital = (
            tokenizer(each, add_special_tokens=False)["input_ids"]
            for each in (spelled, [word.capitalize() for word in spelled])
        )
        self.pieces: dict[str, Pieces] = {}
        for word, one, other in zip(words, lower, capital, strict=True):
            pieces = one if scores[one].sum() + _CAPITAL_COST >= scores[other].sum() else other
            if pieces and _UNKNOWN not in pieces:
                self.pieces[word] = tuple(pieces)
        # The encoder's own pieces cover rarer words, and the languages that have no word list.
        for number in np.argsort(-scores, kind="stable").tolist():
            entry = folded(known[number][0].removeprefix("▁"))
            if is_word(entry) and entry not in self.pieces:
                self.pieces[entry] = (number,)
                self.frequency[entry] = np.exp(scores[number]) / _LANGUAGE_SHARE


def encoded(sequences: list[Pieces], cache: Path) -> np.ndarray:
    """The encoder's vector for each sequence. It is slow, so what it returns is kept in `cache`."""
    done: dict[Pieces, bytes] = pickle.loads(cache.read_bytes()) if cache.exists() else {}
    if missing := sorted(set(sequences) - done.keys()):
        model = AutoModel.from_pretrained(ENCODER).eval().to(torch.bfloat16)
        for length in sorted(set(map(len, missing))):
            alike = [each for each in missing if len(each) == length]
            for start in range(0, len(alike), 400):
                batch = alike[start : start + 400]
                with torch.inference_mode():
                    states = model(torch.tensor([[_START, *each, _END] for each in batch])).last_hidden_state
                done.update(zip(batch, map(bytes, states.float().mean(1).half().numpy()), strict=True))
        cache.write_bytes(pickle.dumps(done))
    matrix = np.frombuffer(b"".join(map(done.__getitem__, sequences)), np.float16)
    return matrix.reshape(len(sequences), -1).astype(np.float32)


def reduced(raw: np.ndarray, languages: np.ndarray, use: np.ndarray) -> np.ndarray:
    """Centres the vectors, drops the axes that tell languages apart, and evens out the rest.

    `use` says how much each entry adds to ordinary text.
    """
    means = np.array([np.average(raw[languages == each], 0, use[languages == each]) for each in WORDS])
    centre = means.mean(axis=0)
    axes = np.linalg.svd(means - centre, full_matrices=False).Vh[:_LANGUAGE_AXES]
    without = np.eye(raw.shape[1]) - axes.T @ axes
    sample = np.random.default_rng(0).choice(len(raw), 100_000, p=use / use.sum())
    variances, main = np.linalg.eigh(np.cov((raw[sample] - centre) @ without, rowvar=False))
    projection = without @ main[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** (_WHITENING / 2)
    # Each code gets strong and weak axes alike, so that all are equally precise.
    projection = projection[:, np.arange(DIMENSIONS).reshape(-1, CODES).T.ravel()]
    return (raw - centre.astype(np.float32)) @ projection.astype(np.float32)


def mended(vectors: np.ndarray, others: np.ndarray, is_whole: np.ndarray, common: np.ndarray) -> np.ndarray:
    """Blends English words with other vectors for them, mapped into the same space.

    The encoder misreads some words that it sees in pieces: alone, its "invoice" is far from "facture".
    """
    others = unit_rows(unit_rows(others) - unit_rows(others).mean(axis=0))
    mapped = Ridge(fit_intercept=False).fit(others, vectors, common * (0.3 + is_whole)).predict(others)
    mapped *= np.linalg.norm(vectors, axis=1).mean() / np.linalg.norm(mapped, axis=1).mean()
    share = np.where(is_whole, _MENDED_WHOLE, _MENDED_IN_PIECES)[:, None]
    own, added = (1 - share) * vectors, share * mapped
    return unit_rows(own + added) * (np.linalg.norm(own, axis=1) + np.linalg.norm(added, axis=1))[:, None]


def quantised(unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Product quantisation: the codebooks, and each row's codes."""
    sample = np.random.default_rng(0).choice(len(unit), 20_000, replace=False)
    codebooks, codes = [], []
    for columns in np.split(unit, CODES, axis=1):
        means = KMeans(256, init="random", n_init=1, max_iter=20, random_state=0).fit(columns[sample])
        codebooks.append(means.cluster_centers_)
        codes.append(means.predict(columns).astype(np.uint8))
    return np.array(codebooks, np.float16), np.array(codes).T


@click.command()
@click.argument("cache", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("output", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--spacy", "spacy_model", default="en_core_web_lg", help="Its name or its folder.")
def main(cache: Path, output: Path, spacy_model: str) -> None:
    """Write the multilingual-*.npy files to the folder OUTPUT. CACHE is a file for the encoder's output."""
    vocabulary = Vocabulary()
    # Of two entries with one key, the commoner stays.
    by_key = {
        key_of(entry): entry for entry in sorted(vocabulary.pieces, key=vocabulary.frequency.__getitem__)
    }
    # A language's words lie together, so that a reader of two languages touches little of the file.
    commonest_first = list(by_key.values())[::-1]
    entries = sorted(commonest_first, key=lambda entry: vocabulary.language.get(entry, "~"))
    frequencies = np.array([vocabulary.frequency[entry] for entry in entries])
    languages = np.array([vocabulary.language.get(entry, "") for entry in entries])
    weights = _HALF_WEIGHT_AT / (_HALF_WEIGHT_AT + frequencies)
    raw = encoded([vocabulary.pieces[entry] for entry in entries], cache)
    vectors = reduced(raw, languages, frequencies * weights * (languages != ""))
    known = spacy.load(spacy_model).vocab
    english = [row for row in np.flatnonzero(languages == "en") if known.has_vector(entries[row])]
    vectors[english] = mended(
        vectors[english],
        np.array([known.get_vector(entries[row]) for row in english]),
        np.array([len(vocabulary.pieces[entries[row]]) == 1 for row in english]),
        np.sqrt(np.minimum(frequencies[english] / 1e-5, 1)),
    )
    # Words that the encoder makes nothing of lie near the centre.
    lengths = np.linalg.norm(vectors, axis=1)
    weights *= np.minimum(lengths / np.quantile(lengths, 0.98), 1) ** 0.75

    rows = np.zeros(len(entries), ROW)
    codebooks, rows["codes"] = quantised(unit_rows(vectors))
    rows["weight"] = np.rint(255 * weights)
    keys = np.array(list(map(key_of, entries)))
    np.save(output / "multilingual-index.npy", np.array([np.sort(keys), np.argsort(keys)], np.uint32))
    np.save(output / "multilingual-rows.npy", rows)
    np.save(output / "multilingual-codebooks.npy", codebooks)


if __name__ == "__main__":
    main()
