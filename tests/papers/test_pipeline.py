import numpy as np
import pytest

from mailassist.papers.hypernyms import (
    EVERYDAY_WORDS,
    LEAST_COSINE,
    PaperTagger,
    build_model,
    is_common_noun,
    keywords,
    load_model,
)
from mailassist.tagging.words import Rarity


@pytest.fixture(scope="module")
def model(invented, wordnet):
    return build_model(invented, wordnet, 3, lambda words: invented.matrix[: len(words), ::-1])


def test_keywords_weigh_frequency_against_rarity():
    rarity = Rarity(99, {"the": 99, "game": 10, "tickets": 10, "for": 90, "tonight": 30, "see": 50})
    found = keywords(
        "Tickets", "the the the the tickets for the Warriors game tonight, see 42 www.a.org", rarity
    )
    assert set(found[:2]) == {"tickets", "warriors"}
    assert found[2:] == ["game", "tonight", "see"]
    assert keywords("", "", rarity) == []


@pytest.mark.parametrize("classify", [False, True])
def test_keywords_lead_to_their_kinds(model, classify):
    found = PaperTagger(model, classify).hypernyms(["kindbaa", "unknown", "kindfcd", "kindbab"])
    assert {tag.word for tag in found[:2]} == {"kindb", "kindf"}
    assert all(tag.keyword.startswith(tag.word) for tag in found[:2])
    assert len({tag.word for tag in found}) == len(found) <= 5


def test_nothing_beyond_the_threshold_is_a_tag(model):
    strict = model._replace(projections=model.projections._replace(threshold=0.001))
    assert PaperTagger(strict).hypernyms(["kindbaa"]) == []


def test_shipped_model_gives_the_tags_that_the_papers_steps_give_one_by_one():
    shipped = load_model()
    vectors, projections = shipped.vectors, shipped.projections
    unit, best = vectors.unit, {}
    for keyword in ("salmon", "violin"):
        vector = unit[vectors.index[keyword]]
        for (narrow, broad), matrix in zip(projections.exemplars, projections.matrices, strict=True):
            near = [word for word, _ in vectors.nearest(vector + unit[broad] - unit[narrow], 3000)]
            near = [word for word in near if vectors.index[word] < EVERYDAY_WORDS]
            for word in [word for word in near if word != keyword and is_common_noun(word, vectors)][:10]:
                distance = np.linalg.norm(vector @ matrix - unit[vectors.index[word]])
                if distance < projections.threshold and vector @ unit[vectors.index[word]] >= LEAST_COSINE:
                    usual = np.linalg.norm(unit.mean(axis=0) @ matrix - unit[vectors.index[word]])
                    best[word] = min(distance - usual, best.get(word, 2))
    assert len(best) > 5
    found = PaperTagger(shipped).hypernyms(["salmon", "violin"])
    assert [tag.word for tag in found] == sorted(best, key=best.get)[:5]


def test_the_shipped_tags_follow_the_keyword_and_not_a_hub():
    tagger = PaperTagger(load_model())
    for keyword, kind in {"flights": "aircraft", "dentist": "physician", "salmon": "fish"}.items():
        assert kind in {tag.word for tag in tagger.hypernyms([keyword])}
