"""Misfiled mail, duplicate folders and empty ones. Each is offered, and nothing changes unasked."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from mailassist.gui.calls import misfiled
from mailassist.gui.commands import Handlers
from mailassist.gui.context import Context
from mailassist.gui.folder_picker import FolderPicker
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.widgets import Button, Line, Placeholder, column, icon_button, panel, row, tip
from mailassist.gui.mailbox.message_list import sender_of, subject_of
from mailassist.gui.pages.page import Page
from mailassist.gui.reading.pane import ReadingPane, reading_handlers
from mailassist.gui.runner import EXPLORE
from mailassist.gui.text import messages, shortened, tr
from mailassist.records import Folder, Role, Suggestion, Summary, Verdict
from mailassist.services.filing import confirm_folder
from mailassist.services.folders import delete_folder
from mailassist.services.library import folder_ids, summaries
from mailassist.services.tidying import Clutter, Duplicate, Likeness, clutter, leave_alone

_MOST_SUBJECTS = 30
_LONGEST_NAME = 26
_KEY = "clutter"


class Section(QWidget):
    """A list of offers of one kind, with the ways to answer the current one above it."""

    def __init__(self, context: Context, title: str, beside: QWidget | None = None) -> None:
        super().__init__()
        self.context, self.session, self.title = context, context.session, title
        self.list = EntryList(title)
        self._answers = row(None, spacing=6)
        self.columns = QSplitter(handleWidth=1, childrenCollapsible=False)
        self.columns.addWidget(panel(column(self._answers, self.list, margins=(16, 10, 8, 0))))
        if beside:
            self.columns.addWidget(beside)
            self.columns.setSizes([580, 464])
        self.columns.setFocusProxy(self.list)
        self.placeholder = Placeholder(self.columns)
        self.setLayout(column(self.placeholder))
        self.setFocusProxy(self.list)
        self.is_ready = False

    def add_answer(
        self, text: str, icon: str, key: str, act: Callable[[Any], object], kind: str = ""
    ) -> None:
        """`act` is given the current offer."""

        def answer() -> None:
            if self.list.isVisible() and self.list.value and not self.context.filer.pending:
                act(self.list.value)

        button = Button(text, answer, kind or "flat", icon)
        shortcut = QShortcut(QKeySequence(key), self.list, autoRepeat=False)
        if key == "Return":  # Elsewhere it presses the button that has the focus.
            shortcut.setKeys([QKeySequence("Return"), QKeySequence("Enter")])
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        shortcut.activated.connect(answer)
        button.setToolTip(tip(f"{text}  ({shortcut.key().toString(QKeySequence.SequenceFormat.NativeText)})"))
        self._answers.insertWidget(self._answers.count() - 1, button)

    def show_offers(self, entries: Iterable[Entry], identity: Callable[[Any], object], nothing: str) -> None:
        self.is_ready = True
        self.list.replace_entries(entries, identity)
        if self.list.entries:
            self.placeholder.show_content()
        else:
            self.placeholder.show_notice("check", nothing)

    def handlers(self) -> Handlers:
        commands = self.context.commands
        return {commands.next: partial(self.list.step, 1), commands.previous: partial(self.list.step, -1)}

    def named(self, folder: Folder) -> str:
        account = self.session.account_note(folder.id)
        return tr("{folder} in {account}", folder=folder.path, account=account) if account else folder.path


class Stray(NamedTuple):
    message: Summary
    folder: int  # It was found here.
    choice: Suggestion


class MisfiledSection(Section):
    def __init__(self, context: Context) -> None:
        self.reason, self.preview = Line(tone="muted", scale=0.92), ReadingPane(context, is_preview=True)
        why = panel(row(self.reason, margins=(20, 8, 14, 8)), "above")
        super().__init__(context, tr("Misfiled mail"), panel(column(why, self.preview, spacing=0)))
        self._strays: list[Stray] = []
        self.add_answer(
            tr("Move It"), "folder-move", "Return", lambda it: self._move(it, it.choice.folder), "primary"
        )
        self.add_answer(tr("It Is Right Where It Is"), "check", "S", self._confirm)
        self.add_answer(tr("Other Folder…"), "folder", "M", self._pick)
        self.list.moved.connect(self._follow_cursor)

    def receive(self, verdicts: list[tuple[int, Verdict]]) -> None:
        choices = {message: verdict.suggestions[0] for message, verdict in verdicts if verdict.suggestions}
        folders = self.session.folders
        self._strays = [
            Stray(message, own[0], choices[message.id])
            for message in summaries(self.session.library, choices)
            if (own := [each for each in message.folders if each in folders and folders[each].role is None])
        ]
        self.follow_mail()

    def follow_mail(self) -> None:
        """Lists what is still where it was found, so that undo brings an offer back."""
        now = {
            each.id: each for each in summaries(self.session.library, [s.message.id for s in self._strays])
        }
        standing = [
            stray._replace(message=message)
            for stray in self._strays
            if (message := now.get(stray.message.id))
            and stray.folder in message.folders
            and stray.choice.folder in self.session.folders
        ]
        self.show_offers(map(self._entry, standing), lambda it: it.message.id, tr("No mail looks misfiled"))

    def handlers(self) -> Handlers:
        commands, handlers = self.context.commands, super().handlers()
        if self.is_ready and (stray := self.list.value):
            handlers |= reading_handlers(self, self.context, stray.message, lambda: [stray.message.id])
            handlers[commands.archive] = partial(self._move, stray, Role.ARCHIVE)
            handlers[commands.trash] = partial(self._move, stray, Role.TRASH)
        return handlers

    def _entry(self, stray: Stray) -> Entry:
        route = (
            f"{self.named(self.session.folders[stray.folder])}  →  {self.session.path(stray.choice.folder)}"
        )
        return Entry(
            stray,
            subject_of(stray.message),
            "mail",
            shortened(sender_of(stray.message), _LONGEST_NAME),
            route,
        )

    def _follow_cursor(self, stray: Stray | None) -> None:
        if stray:
            why = tr(
                "{place}: {reason}", place=self.session.path(stray.choice.folder), reason=stray.choice.reason
            )
            self.reason.setText(why)
            self.reason.setToolTip(tip(why))
            self.preview.show_selection(stray.message, 1)

    def _move(self, stray: Stray, to: int | Role) -> None:
        self.context.filer.file([stray.message.id], to, stray.folder)

    def _pick(self, stray: Stray) -> None:
        title, move = tr("File this message in"), partial(self._move, stray)
        FolderPicker(self, self.session, title, move, stray.message.account, [stray.choice]).open()

    def _confirm(self, stray: Stray) -> None:
        text = tr(
            "It stays in {folder}, and will not be offered again", folder=self.session.path(stray.folder)
        )
        self.session.write(confirm_folder, [stray.message.id], then=lambda _: self.session.notify(text))
        self._strays = [each for each in self._strays if each.message.id != stray.message.id]
        self.follow_mail()


class DuplicatesSection(Section):
    def __init__(self, context: Context, leave: Callable[[list[Folder]], object]) -> None:
        names = tr("Mail in the first folder"), tr("Mail in the second folder")
        self._sides = [(Line(bold=True), EntryList(name, context.show_message.emit)) for name in names]
        sides = (column(row(name, margins=(10, 0, 10, 0)), mail, spacing=4) for name, mail in self._sides)
        super().__init__(
            context, tr("Duplicate folders"), panel(column(*sides, spacing=14, margins=(10, 16, 10, 8)))
        )
        merge = context.filer.merge
        self.add_answer(tr("Merge"), "merge", "Return", lambda it: merge(it.folder, it.into), "primary")
        self.add_answer(tr("Keep Both"), "check", "S", lambda it: leave([it.folder, it.into]))
        self.add_answer(tr("Merge the Other Way"), "back", "M", lambda it: merge(it.into, it.folder))
        self.list.moved.connect(self._follow_cursor)

    def receive(self, duplicates: list[Duplicate]) -> None:
        reasons = {
            Likeness.NAME: tr("Nearly the same name"),
            Likeness.TYPO: tr("The names are a typo apart"),
            Likeness.SENDERS: tr("The same senders, whose mail is hardly anywhere else"),
        }
        entries = (
            Entry(
                each,
                f"{each.folder.path}  →  {self.named(each.into)}",
                "merge",
                messages(each.folder.size),
                reasons[each.likeness],
            )
            for each in duplicates
        )
        self.show_offers(
            entries, lambda it: (it.folder.id, it.into.id), tr("No folders look like duplicates")
        )

    def _follow_cursor(self, duplicate: Duplicate | None) -> None:
        library = self.session.library
        for (name, mail), folder in zip(self._sides, duplicate[:2] if duplicate else (), strict=False):
            name.setText(f"{folder.path}  ·  {messages(folder.size)}")
            newest = summaries(library, folder_ids(library, folder.id, _MOST_SUBJECTS).tolist())
            mail.set_entries(
                Entry(each.id, subject_of(each), tail=shortened(sender_of(each), _LONGEST_NAME))
                for each in newest
            )


class EmptySection(Section):
    def __init__(self, context: Context, leave: Callable[[list[Folder]], object]) -> None:
        super().__init__(context, tr("Empty folders"))
        self.add_answer(
            tr("Delete"), "trash", "Return", partial(context.filer.file_with, delete_folder), "primary"
        )
        self.add_answer(tr("Keep It"), "check", "S", lambda folder: leave([folder]))

    def receive(self, folders: list[Folder]) -> None:
        entries = (Entry(folder, self.named(folder), "folder") for folder in folders)
        self.show_offers(entries, lambda folder: folder.id, tr("No folder is empty"))


class TidyPage(Page):
    def __init__(self, context: Context) -> None:
        self.stack = QStackedWidget()
        super().__init__(context, tr("Tidy"), self.stack)
        self.subtitle.setText(tr("Enter accepts, S declines, ← → change the list."))
        self.misfiled = MisfiledSection(context)
        self.duplicates = DuplicatesSection(context, self._leave_alone)
        self.empty = EmptySection(context, self._leave_alone)
        self._tabs: dict[Section, Button] = {}
        self._looked_at: object = None
        for section in (self.misfiled, self.duplicates, self.empty):
            self.stack.addWidget(section)
            self._tabs[section] = tab = Button(section.title, partial(self.turn_to, section))
            tab.setCheckable(True)
            self.tools.addWidget(tab)
            section.list.moved.connect(self._follow_section)
            section.list.model().modelReset.connect(self._follow_section)
        self.tools.addWidget(icon_button("refresh", tr("Look Again"), self.look))
        QShortcut(QKeySequence("L"), self, autoRepeat=False).activated.connect(self.look)
        for key, step in (("Left", -1), ("Right", 1)):
            shortcut = QShortcut(
                QKeySequence(key), self, context=Qt.ShortcutContext.WidgetWithChildrenShortcut
            )
            shortcut.activated.connect(partial(self._step, step))
        self.session.folders_changed.connect(self._compare_folders)
        self.session.changed.connect(self._follow_mail)

    @property
    def section(self) -> Section:
        return list(self._tabs)[self.stack.currentIndex()]

    def take_focus(self) -> None:
        self.section.placeholder.take_focus()

    def enter(self) -> None:
        # The search for misfiled mail is slow, so its results stand until the model is trained again.
        if self.is_computing or (self.misfiled.is_ready and self._looked_at == self.session.trained_at):
            self._compare_folders()
            self._follow_mail()
        else:
            self.look()
        self._follow_section()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.context.commands.withdraw(self)

    def look(self) -> None:
        def receive(verdicts: list[tuple[int, Verdict]]) -> None:
            self.misfiled.receive(verdicts)
            self._follow_section()

        self.misfiled.is_ready, self._looked_at = False, self.session.trained_at
        text = tr("Each filed message is compared with the rest. The other two lists need not wait.")
        self.compute(
            tr("Looking for misfiled mail"), text, misfiled, then=receive, within=self.misfiled.placeholder
        )
        self._compare_folders()

    def turn_to(self, section: Section) -> None:
        self.stack.setCurrentWidget(section)
        self._follow_section()
        self.take_focus()

    def _step(self, step: int) -> None:
        self.turn_to(list(self._tabs)[(self.stack.currentIndex() + step) % len(self._tabs)])

    def _follow_section(self) -> None:
        for section, tab in self._tabs.items():
            count = len(section.list.entries)
            tab.setText(f"{section.title} ({count:,})" if section.is_ready else section.title)
            tab.setChecked(section is self.section)
        if self.isVisible():
            self.context.commands.serve(self, self.section.handlers())

    def _follow_mail(self) -> None:
        if self.isVisible() and self.misfiled.is_ready:
            self.misfiled.follow_mail()

    def _compare_folders(self) -> None:
        if not self.isVisible():
            return
        if self.empty.is_ready:
            # Offers about a folder that has gone must not wait for the new comparison.
            self._show_clutter(
                self._listed(), lambda folders: all(f.id in self.session.folders for f in folders)
            )
            self.session.runner.run(EXPLORE, clutter, then=self._show_clutter, key=_KEY)
        elif not self.session.runner.is_working_on(_KEY):
            title = tr("Comparing folders")
            again = "warning", tr("{job} was stopped", job=title), "", tr("Try Again"), self._compare_folders
            stopped = partial(self._notify_both, *again)
            self._notify_both("history", f"{title}…")
            self.session.runner.run(
                EXPLORE, clutter, then=self._show_clutter, stopped=stopped, key=_KEY, title=title
            )

    def _notify_both(self, *notice: Any) -> None:
        for section in (self.duplicates, self.empty):
            section.placeholder.show_notice(*notice)

    def _listed(self) -> Clutter:
        return Clutter(
            *([each.value for each in part.list.entries] for part in (self.duplicates, self.empty))
        )

    def _show_clutter(self, found: Clutter, stands: Callable[[list[Folder]], bool] = bool) -> None:
        self.duplicates.receive([each for each in found.duplicates if stands([each.folder, each.into])])
        self.empty.receive([each for each in found.empty if stands([each])])
        self._follow_section()

    def _leave_alone(self, folders: list[Folder]) -> None:
        def offer_again() -> None:
            self.session.write(leave_alone, folders, False, then=lambda _: self._compare_folders())

        text = tr("That will not be offered again")
        self.session.runner.withdraw(_KEY)
        self.session.write(
            leave_alone, folders, then=lambda _: self.session.notify(text, tr("Undo"), offer_again)
        )
        self._show_clutter(self._listed(), lambda others: others != folders)
