"""The mail at a path, recognised without being told what it is."""

from pathlib import Path

from mailassist.errors import UserError
from mailassist.sources.archives import list_archive
from mailassist.sources.files import File, disk_file, list_directory, read_head, unreadable
from mailassist.sources.kinds import DATABASE, is_message, refusal
from mailassist.sources.mbox import is_mbox
from mailassist.sources.names import INBOX, folder_path, plain_name, printable
from mailassist.sources.readers import folder_source, mailbox_source
from mailassist.sources.source import Source, Stored
from mailassist.sources.tree import Tree

__all__ = ["Source", "Stored", "find_sources"]


def find_sources(path: Path, skipped: list[str] | None = None) -> list[Source]:
    """Every mailbox and folder of messages at `path`, from names and first bytes alone.

    Raises UserError for a path that is missing, unreadable or holds no mail. `skipped` gains a sentence for
    each file in a tree that may hold mail but was passed over, such as a PST or a file that cannot be opened.
    """
    passed_over: list[str] = []
    try:
        sources = _find(path, passed_over)
    except OSError as error:
        raise unreadable(printable(str(path)), error) from error
    passed_over = [printable(sentence) for sentence in passed_over]
    if not sources:
        advice = "Choose a folder or archive of mbox, Maildir or .eml files."
        raise UserError(passed_over[0] if passed_over else f"{printable(str(path))} holds no mail. {advice}")
    if skipped is not None:
        skipped += passed_over
    return sources


def _find(path: Path, skipped: list[str]) -> list[Source]:
    real = path.resolve() if path.name in ("", "..") else path.absolute()
    if path.is_dir():
        listing = list_directory(path, skipped)
        return Tree(listing, real.name, _is_one_maildir_of_many(real), skipped).sources()
    file = disk_file(str(path), (path.name,))
    if not path.is_file():
        raise UserError(f"{path} is a pipe or device. Save the mail to a file, then import that.")
    head = b"SQLite format 3" if DATABASE.search(path.name) else read_head(file)
    if not path.name.lower().endswith(".olm") and (archive := list_archive(path, head)):
        return Tree(archive, path.name, False, skipped).sources()
    is_apple = real.name == "mbox" and real.parent.suffix == ".mbox"
    return [
        _single(file, head, folder_path([plain_name(real.parent.name if is_apple else real.name)]) or INBOX)
    ]


def _single(file: File, head: bytes, folder: str) -> Source:
    is_named_mailbox = file.parts[0].lower().endswith((".mbox", ".mbx"))
    is_blank = (file.size == len(head) and not head.removeprefix(b"\xef\xbb\xbf").strip()) or not head
    if is_blank or is_mbox(head) or (is_named_mailbox and is_message(head)):
        return mailbox_source(file, folder, head, may_have_labels=True)
    if is_message(head):
        return folder_source(file.parts, [file], folder, is_maildir=False)
    raise UserError(f"{printable(file.shown)} {refusal(file.parts[0], head)}")


def _is_one_maildir_of_many(path: Path) -> bool:
    """A Maildir by itself is someone's inbox; one with others beside it is a folder with a name."""
    if not (path / "cur").is_dir() or path.name.lower().lstrip(".") in ("maildir", "mail"):
        return False
    return (path / "maildirfolder").exists() or any(cur.parent != path for cur in path.parent.glob("*/cur"))
