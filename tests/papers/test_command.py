import gzip

import numpy as np
import pytest

from mailassist.papers.hypernyms import load_vectors
from tests.mailboxes import add_mail, mail


def test_tags_for_all_messages_one_or_a_folder(command, library):
    first, _ = add_mail(library, {"Inbox": [mail("Salmon", "the salmon")], "Music": [mail("", "the")]})
    records = {record["id"]: record for record in command("paper", "tags", "--json")}
    salmon = next(record for record in records.values() if record["subject"] == "Salmon")
    assert salmon["keywords"] == ["salmon", "the"]
    assert len(salmon["tags"]) == 5
    assert len(records) == 2
    assert command("paper", "tags", first, "--json") == [records[first]]
    assert command("paper", "tags", "--folder", "Inbox", "--json") == [salmon]
    assert "Keywords: salmon, the" in command("paper", "tags").stdout
    assert "no message 99" in command("paper", "tags", 99, fails=True).stderr


def test_shipped_detectors_know_the_direction(command):
    assert [each["hypernym"] for each in command("paper", "detect", "Dog", "animal", "--json")] == [
        True,
        True,
    ]
    assert "classifier: no" in command("paper", "detect", "animal", "dog").stdout
    assert "no vector for 'qqzz'" in command("paper", "hypernyms", "qqzz", fails=True).stderr


def test_train_reads_plain_and_compressed_text(command, tmp_path):
    (tmp_path / "a.txt").write_text("Grüße one\r\n" * 6, encoding="utf-8-sig")
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"one two\n" * 5))
    command(
        "paper", "train", tmp_path / "a.txt", tmp_path / "b.gz", "--dimensions", 8, "--output", tmp_path / "v"
    )
    vectors = load_vectors(tmp_path / "v")
    assert (vectors.keys, vectors.matrix.shape) == (["one", "grüsse", "two"], (3, 8))


def test_a_fitted_model_can_be_used(command, invented, wordnet, tmp_path):
    np.savez(tmp_path / "vectors.npz", **invented.to_arrays())
    command(
        "paper", "fit", tmp_path / "vectors.npz", wordnet, "--clusters", 3, "--output", tmp_path / "model"
    )
    for option in ([], ["--classify"]):
        found = command("paper", "hypernyms", "kindcaa", "--model", tmp_path / "model", *option, "--json")
        assert found[0] == {"tag": "kindc", "keyword": "kindcaa"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train short.txt --output new", "Give more text"),
        ("train latin.txt --output new", "UTF-8"),
        ("train broken.bz2 --output new", "Cannot read"),
        ("train short.txt --output short.txt", "already exists"),
        ("train short.txt --output missing/new", "Cannot write"),
        ("fit short.txt . --output new", "holds no word vectors"),
        ("fit vectors.npz . --output new", "Cannot read WordNet"),
        ("fit vectors.npz WORDNET --output new", "Train on more English"),
        ("detect a b --model vectors.npz", "not a tagging model"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(
    command, wordnet, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    for name, content in {"short.txt": b"a b", "latin.txt": b"caf\xe9 ", "broken.bz2": b"BZh9"}.items():
        (tmp_path / name).write_bytes(content)
    np.savez("vectors.npz", keys=np.frombuffer(b"dog\xff", np.uint8), matrix=np.ones((1, 3)))
    before = sorted(tmp_path.iterdir())
    result = command(
        "paper", *(wordnet if each == "WORDNET" else each for each in arguments.split()), fails=True
    )
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert sorted(tmp_path.iterdir()) == before
