import numpy as np
import pytest

from mailassist.papers.hypernyms import PaperTagger, build_model, keywords, load_model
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
            near = [word for word, _ in vectors.nearest(vector + unit[broad] - unit[narrow], 11)]
            for word in [word for word in near if word != keyword][:10]:
                distance = np.linalg.norm(vector @ matrix - unit[vectors.index[word]])
                if distance < projections.threshold:
                    best[word] = min(distance, best.get(word, 2))
    assert len(best) > 5
    found = PaperTagger(shipped).hypernyms(["salmon", "violin"])
    assert [tag.word for tag in found] == sorted(best, key=best.get)[:5]
