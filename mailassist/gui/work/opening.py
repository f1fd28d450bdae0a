"""Reads a message for the reading pane."""

from typing import TYPE_CHECKING, NamedTuple

from mailassist.gui.work.calls import WorkersLibrary
from mailassist.mail.display import Display, render, source_text
from mailassist.mail.message import Message
from mailassist.mail.parsing import parse_message
from mailassist.services.library import Library, original

if TYPE_CHECKING:
    from mailassist.services.tags import Tag


class Opened(NamedTuple):
    id: int
    message: Message
    display: Display


class Topics(NamedTuple):
    message: int
    keywords: list[str]
    tags: list["Tag"]


def open_message(library: Library, message: int) -> Opened:
    raw = original(library, message)
    return Opened(message, parse_message(raw), render(raw))


def topics_of(library: WorkersLibrary, opened: Opened) -> Topics:
    from mailassist.services.tags import Describer

    describer = library.kept(Describer)
    return Topics(opened.id, describer.keywords(opened.message), describer.tags(opened.id, opened.message))


def source_of(library: Library, message: int) -> str:
    return source_text(original(library, message))
