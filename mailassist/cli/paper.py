"""`paper` and its subcommands: the tagging system of Rodriguez 2015, as published."""

from pathlib import Path
from typing import Any

import click

from mailassist.cli.common import (
    json_option,
    message_id_type,
    open_library,
    print_json,
    print_text,
    progress_bar,
)
from mailassist.errors import UserError
from mailassist.papers.hypernyms import PaperTagger, load_model, pair_rows
from mailassist.services.folders import folders_named
from mailassist.services.library import all_ids, ids_in_folder, require
from mailassist.services.paper_tags import describe, fit_model, train_vectors

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_output_option = click.option(
    "--output", type=click.Path(path_type=Path), required=True, help="A new .npz file."
)
_model_option = click.option("--model", type=_FILE, help="One made by `paper fit`. Default: the shipped one.")
_classify_option = click.option(
    "--classify", is_flag=True, help="Judge candidates with the classifier, not the paper's projections."
)


@click.group()
def paper() -> None:
    """Run the published tagger, for comparison."""


@paper.command()
@click.argument("ids", metavar="[ID]...", nargs=-1, type=message_id_type)
@click.option("--folder", metavar="NAME", help="This folder's messages.")
@_model_option
@_classify_option
@json_option
def tags(ids: tuple[int, ...], folder: str | None, model: Path | None, classify: bool, as_json: bool) -> None:
    """Print the paper's keywords and tags for some messages, or all."""

    with open_library() as library:
        chosen = [message.id for message in require(library, ids)]
        if folder is not None:
            chosen += [
                each for one in folders_named(library, folder) for each in ids_in_folder(library, one.id)
            ]
        elif not ids:
            chosen = all_ids(library)
        for each, subject, keywords, found in describe(
            library, chosen, PaperTagger(load_model(model), classify)
        ):
            names = [tag.word for tag in found]
            if as_json:
                print_json({"id": each, "subject": subject, "keywords": keywords, "tags": names})
            else:
                print_text(
                    f"{each:>6}  {subject}\n\tKeywords: {', '.join(keywords)}\n\tTags: {', '.join(names)}"
                )


@paper.command()
@click.argument("words", metavar="WORD...", nargs=-1, required=True, type=str.casefold)
@_model_option
@_classify_option
@json_option
def hypernyms(words: tuple[str, ...], model: Path | None, classify: bool, as_json: bool) -> None:
    """Print the tags that these keywords lead to."""

    for tag in PaperTagger(_model_knowing(words, model), classify).hypernyms(words):
        if as_json:
            print_json({"tag": tag.word, "keyword": tag.keyword})
        else:
            print_text(f"{tag.keyword} → {tag.word}")


@paper.command()
@click.argument("narrow", type=str.casefold)
@click.argument("broad", type=str.casefold)
@_model_option
@json_option
def detect(narrow: str, broad: str, model: Path | None, as_json: bool) -> None:
    """Ask both detectors whether NARROW is a kind of BROAD."""

    vectors, projections, classifier = _model_knowing((narrow, broad), model)
    pair = pair_rows(vectors, [(narrow, broad)])
    margins = {"projections": projections.margins(vectors.unit, pair), "classifier": classifier.logits(pair)}
    for name, margin in margins.items():
        accepted = bool(margin[0] > 0)
        if as_json:
            print_json({"detector": name, "hypernym": accepted})
        else:
            print_text(f"{name}: {'yes' if accepted else 'no'}")


@paper.command(context_settings={"show_default": True})
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True, type=_FILE)
@_output_option
@click.option("--dimensions", type=click.IntRange(1, 1000), default=300)
@click.option("--window", type=click.IntRange(1, 100), default=14)
@click.option("--threshold", type=click.FloatRange(0, 1, min_open=True), default=1e-5, help="Of subsampling.")
@click.option("--epochs", type=click.IntRange(1, 1000), default=5)
@click.option("--threads", type=click.IntRange(1, 64), help="Default: every core. One is reproducible.")
def train(texts: tuple[Path, ...], output: Path, threads: int | None, **settings: float) -> None:
    """Train skip-gram word vectors on UTF-8 text, a paragraph a line."""

    with progress_bar() as progress:
        train_vectors(texts, output, settings, threads, progress)


@paper.command(context_settings={"show_default": True})
@click.argument("vectors", type=_FILE)
@click.argument("wordnet", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_output_option
@click.option("--clusters", type=click.IntRange(1, 100), default=20)
@click.option(
    "--spacy", metavar="MODEL", help="An installed spaCy model, whose vectors both detectors then use."
)
def fit(vectors: Path, wordnet: Path, output: Path, clusters: int, spacy: str | None) -> None:
    """Fit both detectors to VECTORS, on the nouns in the WORDNET folder."""

    with progress_bar() as progress:
        progress("Fitting", 0, 0)
        fit_model(vectors, wordnet, output, clusters, spacy)


def _model_knowing(words: tuple[str, ...], path: Path | None) -> Any:

    model = load_model(path)
    if unknown := [word for word in words if word not in model.vectors.index]:
        raise UserError(f"The model has no vector for {unknown[0]!r}. Try a single, commoner English word.")
    return model
