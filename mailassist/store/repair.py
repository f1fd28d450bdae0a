"""Builds a sound library from all that can be read of a damaged one, and keeps the damaged file."""

import json
import os
import secrets
import shutil
import sqlite3
import time
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mailassist.errors import Damaged, UserError
from mailassist.mail.parsing import fingerprint_of
from mailassist.progress import Progress, reported
from mailassist.records import Chooser, Repair, Role
from mailassist.store import migrate
from mailassist.store.damage import DAMAGED, name_of
from mailassist.store.folders import ensure_folder, place
from mailassist.store.library import DATABASE_NAME, REPAIR_LOCK, REPAIRING, Library, explained
from mailassist.store.packing import unpack
from mailassist.store.parsing import reread_outdated
from mailassist.store.remote import unsettle
from mailassist.store.salvage import BTree, DamagedValue, Row, Salvage, trees_of

RECOVERED = "Recovered"
_WAIT_SECONDS = 5
_OLDEST_FORMAT = 3
# These are made anew. So is the list of originals to expunge, in which a flipped bit could destroy mail.
_REBUILT = {"digests", "placement_changes", "tag_sizes", "tagged", "to_purge", "outdated", "skipped"}
_REBUILT |= {"removals", "leftovers"}
_MAIL = ("messages", "packed_originals", "placements")
_BLANK: Row = {"sender": "", "sender_name": "", "subject": "", "preview": "", "has_attachments": 0}
# The user is told when rows of these tables may be lost.
_WORK = {
    "folders": "folders",
    "placements": "filings",
    "moves": "steps of undo or unsent moves",
    "tag_edits": "tags that you set",
    "pins": "pinned senders",
    "settings": "settings",
}


def repair(folder: Path, progress: Progress) -> Repair:
    """Changes nothing until the new library is complete, so it may be stopped at any time."""
    path, scratch = folder / DATABASE_NAME, folder / REPAIRING
    if not path.is_file():
        raise UserError(f"There is no library in {folder}.")
    try:
        with FileLock(folder / REPAIR_LOCK, timeout=0, mode=0o600), explained(folder), ExitStack() as stack:
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(mode=0o700)
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            _require_unused(path)
            with _salvaging(path) as salvage:
                saved, lost, notes = _Builder(salvage, scratch, progress).build()
            _require_unused(path)
            return Repair(saved, lost, notes, _swap(path, scratch / DATABASE_NAME))
    except Timeout:
        raise UserError("The library is being repaired already. Wait for that to end.") from None
    except OSError as error:
        raise UserError(
            f"Cannot repair the library in {folder}: {error.strerror}. Copy it to a disk with room for two."
        ) from error


def _require_unused(path: Path) -> None:
    """Another program would go on writing to the old file."""
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as db:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("PRAGMA user_version")
    except (sqlite3.Error, UnicodeError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            raise UserError(
                "The library is in use. Close mailassist's other windows and commands."
            ) from error


@contextmanager
def _salvaging(path: Path) -> Iterator[Salvage]:
    log = Path(f"{path}-wal")
    with ExitStack() as files:
        database = files.enter_context(path.open("rb"))
        yield Salvage(database, files.enter_context(log.open("rb")) if log.exists() else None)


def _swap(path: Path, new: Path) -> str:
    """Puts the new file in the old one's place, and returns where the old one is kept."""
    names = (path.with_name(f"library-damaged-{time.strftime('%Y-%m-%d')}-{n}.sqlite") for n in count(1))
    kept = next(name for name in names if not name.exists())
    with new.open("rb+") as file:
        os.fsync(file.fileno())
    try:
        os.link(path, kept)  # There is thus no moment at which the folder has no library.
    except OSError:
        shutil.copy(path, kept)
    with suppress(FileNotFoundError):
        Path(f"{path}-wal").replace(f"{kept}-wal")
    Path(f"{path}-shm").unlink(missing_ok=True)
    new.replace(path)
    return str(kept)


def _is_vouched_for(path: str | bytes | int, row: Row, on_server: dict[int, str]) -> bool:
    """Tells whether something besides its index speaks for an import's or a folder's path."""
    if not isinstance(path, str):
        return isinstance(path, bytes) and os.path.lexists(path)
    name = on_server.get(row["id"], "").replace("INBOX", "Inbox")
    is_named_so = path in (name, name.removeprefix("Inbox.").replace(".", "/"))
    return is_named_so or path in (row.get("imported_as"), row["copy"].get("imported_as"))


class _Builder:
    def __init__(self, salvage: Salvage, folder: Path, progress: Progress) -> None:
        self._salvage, self._folder, self._progress = salvage, folder, progress
        self._notes: list[str] = []
        self._doubtful: set[str] = set()  # These tables may have lost rows.
        self._seen_in: dict[int, Counter[int]] = defaultdict(Counter)  # This counts each placement's copies.
        self._automatic: set[tuple[int, int]] = set()
        self._dated: Counter[tuple[int, int, object]] = Counter()  # The same, by message, folder and date.

    def build(self) -> tuple[int, list[str], list[str]]:
        """Returns how many messages are whole, the names of those that are not, and notes."""
        self._progress("Looking through the damaged file", 0, 0)
        path, version = self._folder / DATABASE_NAME, self._version()
        path.touch(mode=0o600)
        with closing(sqlite3.connect(path, isolation_level=None)) as self._db:
            self._db.execute(f"PRAGMA page_size = {migrate.PAGE_SIZE}")
            migrate.upgrade(self._db, 0, version)
            self._trees = {tree.name: tree for tree in trees_of(self._db)}
            # Mail comes first, so that it gets any stray page that could be its own.
            self._salvage.locate(sorted(self._trees.values(), key=lambda tree: tree.name not in _MAIL))
            with self._db:
                self._db.execute("BEGIN")
                self._copy_tables()
                known = self._copy_mail()
                migrate.upgrade(self._db, version)
                self._db.execute("DELETE FROM outdated")
            self._db.execute("PRAGMA journal_mode = WAL")
        if not self._salvage.schema and not known:
            raise UserError(f"Nothing in {self._folder.parent / DATABASE_NAME} can be read as a library.")
        with Library(self._folder) as library:
            self._db = library.db
            with library.transaction():
                self._make_consistent(library)
            self._reread(library)
            lost = library.column("SELECT id FROM messages WHERE problem = ?", DAMAGED)
            kept = library.value("SELECT count(*) FROM messages")
            if known > kept:
                self._notes.append(f"Of about {known - kept:,} more, not even the subject is left.")
            if work := [words for table, words in _WORK.items() if table in self._doubtful]:
                self._notes.append(f"Some {', '.join(work)} may be lost or changed.")
            if self._salvage.broken.issuperset(("messages", "packed_originals")):
                self._notes.append("Part of the file is missing, with any mail that only it knew of.")
            return kept - len(lost), [name_of(library, message) for message in lost], self._notes

    def _version(self) -> int:
        """Goes by the schema, since the number in the header may be the damaged part."""
        found = {sql for *_, sql in self._salvage.schema if isinstance(sql, str)}
        newest = len(migrate.MIGRATIONS)
        known = {version: migrate.schema_of(version) for version in range(newest, _OLDEST_FORMAT - 1, -1)}
        if found >= known[newest] and len(found - known[newest]) > 1:
            raise UserError("The library comes from a newer mailassist. Upgrade to repair it.")
        return max(known, key=lambda version: len(found & known[version]))

    def _rows(self, table: str) -> list[Row]:
        """Returns a table's rows, mended and completed from the copies of them that its indexes hold."""
        tree = self._trees[table]
        rows = list(self._salvage.rows(tree))
        if not (key := tree.id_column):
            return rows
        copies: dict[int, list[Row]] = defaultdict(list)
        for index in self._indexes(tree):
            for copy in self._salvage.rows(index):
                if DamagedValue not in copy.values():
                    copies[copy[key]].append(copy)
        for row in rows:
            others = copies.pop(row[key], [])
            row["copy"] = dict(ChainMap(*others))
            for name in [name for name, value in row["copy"].items() if row.get(name) != value]:
                votes = Counter(each.get(name, DamagedValue) for each in (row, *others))
                del votes[DamagedValue]
                (row[name], most), *_ = votes.most_common()  # The table wins a tie.
                if 2 * most <= votes.total():
                    self._doubtful.add(table)
        return rows + [dict(ChainMap(*others)) for others in copies.values()]

    def _indexes(self, table: BTree) -> list[BTree]:
        return [tree for tree in self._trees.values() if tree.table == table.name and tree is not table]

    def _insert(self, table: str, row: Row) -> bool:
        values = {name: value for name, value in row.items() if name != "copy" and value is not DamagedValue}
        names, marks = ", ".join(f'"{name}"' for name in values), ", ".join("?" * len(values))
        insert = f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({marks})"
        return bool(values) and self._db.execute(insert, list(values.values())).rowcount > 0

    def _copy_tables(self) -> None:
        self._db.execute("DELETE FROM settings")
        on_server = {row["folder"]: str(row.get("name")) for row in self._rows("mailboxes")}
        for name, tree in self._trees.items():
            if (
                name != tree.table
                or name in _REBUILT
                or name in _MAIL
                or name.startswith(("search", "sqlite"))
            ):
                continue
            self._progress("Saving filings and tags", 0, 0)
            for row in self._rows(name):
                if (path := row.get("copy", {}).get("path")) and _is_vouched_for(path, row, on_server):
                    row["path"] = path
                if not self._insert(name, row):
                    self._doubtful.add(name)
        self._doubtful |= self._salvage.broken - {"placements"}
        placements = self._trees["placements"]
        for tree in (placements, *self._indexes(placements)):
            for row in self._salvage.rows(tree):
                if DamagedValue not in (row["message"], row["folder"]):
                    self._seen_in[row["message"]][row["folder"]] += 1
                    self._dated[row["message"], row["folder"], row.get("date")] += 1
                    self._automatic |= {(row["message"], row["folder"])} if row.get("automatic") else set()

    def _copy_mail(self) -> int:
        """Saves each original that passes its checksum, and returns how many messages there once were."""
        rows = self._rows("messages")
        by_id = {row["id"]: row for row in reversed(rows)}
        by_fingerprint = {row.get("fingerprint"): row for row in reversed(rows)}
        saved = set()
        originals = self._salvage.rows(self._trees["packed_originals"])
        for stored in reported(originals, "Saving mail", len(rows), self._progress):
            try:
                raw = unpack(stored["packed"])
            except Damaged:
                continue
            message, fingerprint = stored["message"], fingerprint_of(raw)
            row = by_id.get(message, {})
            # An original that was completed after a sync has another fingerprint than its row.
            is_completed = isinstance(name := row.get("message_id"), str) and name.encode() in raw
            if fingerprint in (row.get("fingerprint"), row.get("copy", {}).get("fingerprint")):
                row = row | {"fingerprint": fingerprint}
            elif fingerprint in by_fingerprint and not is_completed:
                row = by_fingerprint[fingerprint]  # The id of the row or of the original is damaged.
                message = row.get("copy", {}).get("id", message)
            if not isinstance(row.get("fingerprint"), bytes):
                row = row | {"fingerprint": fingerprint}
            if self._add_message(message, row, stored["packed"]):
                saved.add(message)
        worked_on = {*self._column("SELECT message FROM moves UNION SELECT message FROM tag_edits")}
        for message, row in by_id.items():
            if message not in saved and (isinstance(row.get("subject"), str) or message in worked_on):
                self._add_message(message, row | {"problem": DAMAGED}, b"")
        for row in self._salvage.rows(self._trees["sqlite_sequence"]):  # No id may be given out again.
            if isinstance(row.get("seq"), int) and row["seq"] < 2**40 and isinstance(row.get("name"), str):
                self._db.execute("UPDATE sqlite_sequence SET seq = max(seq, :seq) WHERE name = :name", row)
        placed = sum(sum(folders.values()) > 1 for folders in self._seen_in.values())
        return max(len(saved), placed, len({row.get("fingerprint") for row in rows if "sender" in row}))

    def _add_message(self, message: int, row: Row, packed: bytes) -> bool:
        sound = {name: value for name, value in row.items() if value is not DamagedValue}
        owners = self._column(
            "SELECT account FROM folders WHERE id IN (SELECT value FROM json_each(?))",
            json.dumps(list(self._seen_in.get(message, ()))),
        )
        votes = Counter([*owners, sound.get("account"), sound.get("copy", {}).get("account")])
        del votes[None]
        account = max(votes, key=votes.__getitem__, default=0)
        if not 0 <= (sound.get("date") or 0) + 2**34 < 2**37:
            del sound["date"]
        if not self._insert("messages", _BLANK | sound | {"id": message, "account": account}):
            return False
        self._db.execute("INSERT INTO packed_originals VALUES (?, ?)", (message, packed))
        return True

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._db.execute(query, parameters)]

    def _make_consistent(self, library: Library) -> None:
        db = library.db
        db.execute("PRAGMA defer_foreign_keys = ON")
        self._restore_accounts()
        for table, column, allowed, otherwise in (
            ("folders", "role", Role, None),
            ("batches", "chooser", Chooser, Chooser.ACCEPTED),
            ("messages", "unread", (0, 1), None),
            ("messages", "flagged", (0, 1), None),
            ("messages", "answered", (0, 1), None),
        ):
            update = f"UPDATE {table} SET {column} = ? WHERE {column} NOT IN (SELECT value FROM json_each(?))"
            db.execute(update, (otherwise, json.dumps(list(allowed))))
        for table, column in (("settings", "value"), ("gone", "tags"), ("folder_changes", "pins")):
            db.execute(f"DELETE FROM {table} WHERE NOT json_valid({column})")
        db.execute("UPDATE moves SET copies = NULL WHERE NOT json_valid(copies)")
        db.execute("DELETE FROM gone WHERE message IN (SELECT message FROM live_locations)")
        self._drop_orphans()
        self._restore_placements(library)
        # A move is sent only if the library still shows what it would do.
        db.execute(
            """UPDATE moves SET state = 'cancelled' WHERE state IN ('pending', 'started')
               AND NOT EXISTS (SELECT 1 FROM placements WHERE message = moves.message AND folder = target)
               AND NOT EXISTS (SELECT 1 FROM moves AS later
                   WHERE message = moves.message AND id > moves.id)"""
        )
        # Every file and every folder on a server is read again, which brings back what is missing.
        db.execute("UPDATE sources SET stamp = ''")
        db.execute("UPDATE mailboxes SET status = NULL")
        library.set_setting("cache_mark", secrets.token_hex(8))

    def _restore_accounts(self) -> None:
        db = self._db
        for account in self._column(
            "SELECT account FROM messages UNION SELECT account FROM folders EXCEPT SELECT id FROM accounts"
        ):
            db.execute("INSERT INTO accounts VALUES (?, ?, 0)", (account or None, f"{RECOVERED} {account}"))
            db.execute("UPDATE messages SET account = last_insert_rowid() WHERE account = ?", (account,))
        db.execute("DELETE FROM servers WHERE NOT json_valid(settings)")
        unreachable = "FROM accounts WHERE id NOT IN (SELECT account FROM servers)"
        for name in self._column(f"SELECT name {unreachable} AND remote"):
            self._notes.append(
                f"The server settings of {name} are lost, so its mail is now kept as imported."
            )
        its_folders = f"SELECT id FROM folders WHERE account IN (SELECT id {unreachable})"
        db.execute(f"DELETE FROM mailboxes WHERE folder IN ({its_folders})")
        db.execute(
            f"""UPDATE moves SET state = 'done'
                WHERE state IN ('pending', 'started') AND source IN ({its_folders})"""
        )
        db.execute("UPDATE accounts SET remote = id IN (SELECT account FROM servers)")

    def _drop_orphans(self) -> None:
        """Deletes the rows that refer to a row which is lost."""
        for table in self._column("SELECT name FROM sqlite_schema WHERE type = 'table'"):
            links = "SELECT `from`, `table`, on_delete FROM pragma_foreign_key_list(?)"
            for column, parent, on_delete in self._db.execute(links, (table,)).fetchall():
                change = (
                    f"UPDATE {table} SET {column} = NULL"
                    if on_delete == "SET NULL"
                    else f"DELETE FROM {table}"
                )
                is_lost = f"{column} NOT NULL AND {column} NOT IN (SELECT rowid FROM {parent})"
                if self._db.execute(f"{change} WHERE {is_lost}").rowcount and parent != "messages":
                    self._doubtful.add(table)

    def _restore_placements(self, library: Library) -> None:
        """Believes a placement that both the table and its index have, and weighs any other."""
        self._db.execute("UPDATE folders SET size = 0")
        owners = dict(self._db.execute("SELECT id, account FROM folders"))
        shown = "SELECT id, account, date FROM messages WHERE id NOT IN (SELECT message FROM gone)"
        for message, account, date in self._db.execute(shown).fetchall():
            # A stray page of other numbers can pass for placements, but it lacks the messages' dates.
            own = [folder for folder in self._seen_in[message] if owners.get(folder) == account]
            seen = {folder: n for folder in own if (n := self._dated[message, folder, date])}
            if own and not seen:  # The date may be what is damaged.
                seen = dict.fromkeys(set(own).intersection(self._likely_folders(message)), 1)
            folders = [folder for folder, copies in seen.items() if copies > 1]
            if len(folders) < len(seen) or not seen:
                likely = [folder for folder in self._likely_folders(message) if owners[folder] == account]
                folders = [*folders, *(folder for folder in likely if folder in seen)] or list(seen) or likely
            if not seen:
                self._doubtful.add("placements")
                if self._column("SELECT 1 FROM servers WHERE account = ?", account):
                    unsettle(library, [message])  # The next sync shows it where the server has it.
            for folder in folders or [ensure_folder(library, account, RECOVERED)]:
                place(library, message, folder, automatic=(message, folder) in self._automatic)

    def _likely_folders(self, message: int) -> list[int]:
        """Asks the journal, and failing that the server's or the files' last known state."""
        moved = "SELECT target FROM moves WHERE message = ? AND state NOT IN ('failed', 'cancelled')"
        held = "SELECT folder FROM locations WHERE message = ?1 UNION SELECT folder FROM file_copies"
        # An undo that came before its move was sent cancels both.
        return self._column(f"{moved} ORDER BY id DESC LIMIT 1", message) or self._column(
            f"{held} WHERE message = ?1 AND current", message
        )

    def _reread(self, library: Library) -> None:
        """Makes the lists and the search index anew from the originals, and keeps the user's marks."""
        flags = library.db.execute("SELECT unread, flagged, answered, id FROM messages").fetchall()
        with library.transaction():
            library.db.execute("INSERT INTO outdated SELECT id FROM messages")
        reread_outdated(library, lambda stage, done, total: self._progress("Indexing the mail", done, total))
        with library.transaction():
            library.db.execute("INSERT OR IGNORE INTO digests SELECT id, '', '', '', '', '' FROM messages")
            library.db.execute("INSERT INTO tagged SELECT id FROM messages WHERE problem = ?", (DAMAGED,))
            library.db.executemany(
                """UPDATE messages SET unread = coalesce(?, unread), flagged = coalesce(?, flagged),
                   answered = coalesce(?, answered) WHERE id = ?""",
                flags,
            )
