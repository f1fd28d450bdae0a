"""Stores a batch of downloaded mail, with where it was found, in one transaction."""

from typing import NamedTuple

from mailassist.services.preparing import Prepared
from mailassist.services.sync.run import Run
from mailassist.sources.imap.fetching import Fetched, Outline
from mailassist.sources.imap.session import Status
from mailassist.store import automatic, remote
from mailassist.store.mail import add_rows


class Delivery(NamedTuple):
    folder: int
    outlines: list[Outline]
    fetched: dict[int, Fetched]  # by UID; without those skipped, or known by their Gmail id
    is_arrival: bool = False  # new in an inbox that had been read before
    final_status: Status | None = None  # set once the folder has been read to the end


def store(run: Run, delivery: Delivery, prepared: Prepared) -> None:
    library, account, folder = run.library, run.account, delivery.folder
    parsed = dict(zip(delivery.fetched, prepared, strict=True))
    new: dict[int, int] = {}
    known: dict[int, int] = {}
    with library.transaction():
        for uid, size, gmail_id in delivery.outlines:
            if fetched := delivery.fetched.get(uid):
                message, is_new = add_rows(library, account, parsed[uid])
                (new if is_new else known)[uid] = message
                if is_new and not fetched.is_whole:
                    remote.mark_trimmed(library, message, size)
                if gmail_id:
                    remote.set_gmail_id(library, account, gmail_id, message)
            elif gmail_id and (same := remote.with_gmail_id(library, account, gmail_id)):
                known[uid] = same
        remote.locate_new(library, folder, new)
        remote.locate(library, folder, known)
        remote.unskip(library, folder, new | known)
        if delivery.is_arrival and automatic.automatic_folders(library, account):
            automatic.add_arrivals(library, new.values())
        if delivery.final_status:
            remote.save_status(library, folder, delivery.final_status)
        run.report.moved += remote.settle(library, account) if known else 0
    run.report.added += len(new)
