"""How much work an inbox takes in the real window, with the owners' own folders as the truth.

    python benchmarks/triage.py DATA_FOLDER [keys|clearing|leaves_a_third ...]

A simulated user sends key and mouse events, and knows where each message belongs. The window imports and
trains by itself. With no display, it is painted off screen.
"""

import argparse
import mailbox
import os
import tempfile
from collections import Counter, defaultdict
from email.message import Message
from email.utils import formatdate
from pathlib import Path

from mailboxes import print_table, share, unpack
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from window_scenes import Stage

from mailassist.gui.pages.review_list import Candidate, ReviewGroup
from mailassist.mail.headers import parse_date
from mailassist.services.library import all_ids, summaries

Filed = list[tuple[str, Message]]  # each message with its folder, oldest first

DAY, NOW = 86400, 1_700_000_000
# The present-day inbox holds this many of each mailbox's newest messages, and the rest have been filed.
PRESENT_DAY = {"lists-2021": 850, "transactional": 50, "taylor-m": 100}


def filed_mail(data: Path, name: str, scratch: Path) -> Filed:
    root = unpack(data, name, scratch)
    files = {
        file.relative_to(root).as_posix().removesuffix(".mbox"): file for file in sorted(root.rglob("*.mbox"))
    }
    filed = [(path, each) for path, file in files.items() if path != "Inbox" for each in mailbox.mbox(file)]
    return sorted(filed, key=lambda each: parse_date(str(each[1]["Date"]).encode(errors="replace")) or 0)


class User:
    """Has the window import `filed`, with `waiting` as the inbox, and counts what is then pressed."""

    def __init__(self, scratch: Path, filed: Filed, waiting: Filed) -> None:
        boxes = defaultdict(list)
        for number, (_, message) in enumerate(waiting):
            if not message["Message-ID"]:
                message["Message-ID"] = f"<{number}@example.org>"
        for folder, message in filed + [("Inbox", message) for _, message in waiting]:
            boxes[folder].append(message)
        for folder, messages in boxes.items():
            file = scratch / "mail" / f"{folder}.mbox"
            file.parent.mkdir(parents=True, exist_ok=True)
            box = mailbox.mbox(file)
            for message in messages:
                box.add(message)
            box.close()
        self.stage = stage = Stage(scratch / "library")
        self.session, self.window = stage.session, stage.window
        self.window.resize(1280, 720)
        self.window.transfers.import_paths([scratch / "mail"], "Local")
        stage.until(lambda: self.session.trained_at)
        stage.get_ready()
        named = {str(message["Message-ID"]).strip().strip("<>"): folder for folder, message in waiting}
        everything = summaries(self.session.library, stage.mail.list.messages.ids)
        self.truth = {each.id: named[each.message_id] for each in everything if each.message_id in named}
        self.keys = self.actions = 0
        self.press("Ctrl+1", counts=False)

    def settle(self) -> None:
        for _ in range(3):
            self.stage.until(lambda: all(job.lane.long for job in self.session.runner.jobs))
        front = self.stage.app.activeModalWidget() or self.window
        front.activateWindow()
        self.stage.until(front.isActiveWindow)

    def press(self, key: str, counts: bool = True) -> None:
        self.keys += counts
        self.actions += counts and not self.stage.app.activeModalWidget()
        self.stage.press(key)
        self.settle()

    def click(self, row: int, on_tick: bool = False) -> None:
        view = self.review.list
        view.scrollTo(index := view.model().index(row))
        point = QPoint(30 if on_tick else 200, view.visualRect(index).center().y())
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)
        self.keys, self.actions = self.keys + 1, self.actions + 1
        self.settle()

    def pick(self, path: str) -> None:
        """Types the name from its start until the folder is first or second, or all of it to create it."""
        self.press("M")
        picker = self.stage.app.activeModalWidget()
        wanted = next((each.id for each in self.session.folders.values() if each.path == path), path)
        for letter in path if wanted == path else path.rpartition("/")[2]:
            if wanted in [entry.value for entry in picker.list.entries[:2]]:
                break
            QTest.keyClicks(picker.field, letter)
            self.keys += 1
        for _ in range([entry.value for entry in picker.list.entries].index(wanted)):
            self.press("Down")
        self.press("Return")

    def work_through_the_list(self) -> Counter[str]:
        ways: Counter[str] = Counter()
        while message := self.stage.mail.list.current:
            self.stage.until(self.stage.is_advised)
            path = self.truth[message.id]
            offered = [self.session.path(choice.folder) for choice in self.stage.advice.offer]
            is_new = all(each.path != path for each in self.session.folders.values())
            way = (
                "deleted"
                if path == "Trash"
                else "suggested"
                if path in offered
                else "new"
                if is_new
                else "picked"
            )
            ways[way] += 1
            if way == "deleted":
                self.press("Del")
            elif way == "suggested":
                self.press(str(offered.index(path) + 1))
            else:
                self.pick(path)
        return ways

    @property
    def review(self):
        return self.window.screens.stack.currentWidget()

    def is_right(self, member: Candidate) -> bool:
        to = member.destination
        return isinstance(to, int) and self.session.path(to) == self.truth.get(member.message.id)

    def row_of(self, group: ReviewGroup, member: Candidate | None = None) -> int:
        return self.review.list.review.rows.index((group, member))

    def file_groups(self) -> None:
        """Files each group of three or more whose messages all belong in one folder."""
        for group in list(self.review.groups):
            paths = {self.truth[member.message.id] for member in group.chosen}
            if len(group.chosen) >= 3 and len(paths) == 1:
                if self.review.list.current != (group, None):
                    self.click(self.row_of(group))
                self.press("Y") if all(map(self.is_right, group.chosen)) else self.pick(paths.pop())

    def places(self) -> dict[int, list[str]]:
        everything = summaries(self.session.library, all_ids(self.session.library))
        return {each.id: sorted(map(self.session.path, each.folders)) for each in everything}

    def leave(self) -> int:
        """Closes the window, and says how many messages are not where they belong."""
        places = self.places()
        self.stage.windows.close()
        return sum(path not in places[message] for message, path in self.truth.items())


def keys(data: Path, scratch: Path) -> None:
    filed = filed_mail(data, "beck-s", scratch)
    newest = [
        ("Trash" if n % 7 == 0 else folder, message) for n, (folder, message) in enumerate(filed[-400:])
    ]
    user = User(scratch, filed[:-400], newest)
    ways = user.work_through_the_list()
    count = ways.total()
    print_table(
        ["Messages", "Keys a message", "Deleted", "Suggested", "Picked", "New folders", "Misplaced"],
        [
            [
                count,
                f"{user.keys / count:.2f}",
                *(ways[way] for way in ("deleted", "suggested", "picked", "new")),
                user.leave(),
            ]
        ],
    )


def clearing(data: Path, scratch: Path) -> None:
    """An action is a key or a click. Choosing a folder in the picker is one, whatever is typed there."""
    filed, waiting = [], []
    for name, count in PRESENT_DAY.items():
        mail = filed_mail(data, name, scratch)
        # The mailboxes are from different years, so each is spread over the same one.
        for part, start, days in ((mail[:-count], 365, 335), (mail[-count:], 30, 30)):
            for number, (_, message) in enumerate(part):
                del message["Date"], message["Received"]  # A date long after delivery would not be believed.
                message["Date"] = formatdate(NOW - DAY * (start - days * number / len(part)))
        filed, waiting = filed + mail[:-count], waiting + mail[-count:]
    user = User(scratch, filed, waiting)
    user.press("Ctrl+2")
    sure = [(group, member) for group in user.review.groups for member in group.ticked]
    wrong = [row for row in sure if not user.is_right(row[1])]
    for row in wrong:
        user.click(user.row_of(*row), on_tick=True)
    user.press("Ctrl+Return")
    user.file_groups()
    user.press("B")
    user.file_groups()
    user.press("B")
    user.press("L")
    user.file_groups()
    in_review = user.actions
    user.press("Ctrl+1")
    singly = user.work_through_the_list().total()
    print_table(
        [
            "Messages",
            "Actions",
            "In Review",
            "Keys and clicks",
            "Sure",
            "Of those, wrong",
            "Filed singly",
            "Misplaced",
        ],
        [[len(user.truth), user.actions, in_review, user.keys, len(sure), len(wrong), singly, user.leave()]],
    )


def leaves_a_third(data: Path, scratch: Path) -> None:
    """Every third folder is emptied into the inbox, and the newest fifth of all mail arrives there."""
    filed = filed_mail(data, "beck-s", scratch)
    emptied = [folder for folder, _ in Counter(folder for folder, _ in filed).most_common()][1::3]
    cut = len(filed) * 4 // 5
    stays = [each for each in filed[:cut] if each[0] not in emptied]
    user = User(scratch, stays, [each for each in filed[:cut] if each[0] in emptied] + filed[cut:])
    before = user.places()
    user.press("Ctrl+2")
    sure = [member for group in user.review.groups for member in group.ticked]
    right = sum(map(user.is_right, sure))
    user.press("Ctrl+Return")
    moved = sum(before[message] != now for message, now in user.places().items())
    user.press("Ctrl+Z")
    print_table(
        ["Inbox", "Ticked", "Right", "Moved by File All Sure", "All back after one undo"],
        [
            [
                len(user.truth),
                len(sure),
                f"{right} ({share(right / max(len(sure), 1))})",
                moved,
                user.places() == before,
            ]
        ],
    )
    user.leave()


def main() -> None:
    scenes = {scene.__name__: scene for scene in (keys, clearing, leaves_a_third)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("scenes", nargs="*", default=list(scenes))
    arguments = parser.parse_args()
    if not os.environ.get("DISPLAY"):
        os.environ |= {"QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
    for name in arguments.scenes:
        with tempfile.TemporaryDirectory() as scratch:
            scenes[name](arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
