"""Deals with the inbox a group at a time. The groups stand still until the user asks to look again."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QSplitter

from mailassist.gui.advice import ROLES
from mailassist.gui.calls import Failure, suggest
from mailassist.gui.commands import Handlers
from mailassist.gui.context import Context
from mailassist.gui.folder_picker import FolderPicker
from mailassist.gui.look.dialogs import ask_until
from mailassist.gui.look.painting import line_height
from mailassist.gui.look.widgets import Button, Line, action_button, column, panel, row, tip
from mailassist.gui.pages.page import Page
from mailassist.gui.pages.review_list import Candidate, GroupKind, ReviewGroup, ReviewList, Row, grouped
from mailassist.gui.reading.pane import ReadingPane, reading_handlers
from mailassist.gui.runner import MODEL
from mailassist.gui.text import messages, tr, trn
from mailassist.records import Action, Chooser, Role, Verdict
from mailassist.services.filing import folder_with_role
from mailassist.services.library import summaries
from mailassist.services.triage import listed_ids, mailing_lists

_MOST_AT_ONCE = 2000
_STEP = 250
_KEY = "review"


class ReviewPage(Page):
    def __init__(self, context: Context) -> None:
        commands = context.commands
        self.list, self.preview = ReviewList(context.session), ReadingPane(context, is_preview=True)
        self.scope, self.reason = Line(tone="muted", scale=0.92), Line(tone="muted", scale=0.92)
        ways_out = row(
            action_button(commands.move, "folder-move", tr("Other folder")),
            action_button(commands.archive, "archive", tr("Archive")),
            action_button(commands.trash, "trash", tr("Trash")),
            action_button(commands.keep, "keep", tr("Keep")),
            None,
            self.scope,
            spacing=2,
            margins=(12, 4, 20, 4),
        )
        toolbar, why = panel(ways_out, "above"), panel(row(self.reason, margins=(20, 0, 14, 0)), "above")
        for each in (toolbar, why):
            each.setFixedHeight(line_height() + 20)
        self._beside = panel(column(why, self.preview, spacing=0))
        columns = QSplitter(handleWidth=1, childrenCollapsible=False)
        columns.addWidget(panel(column(toolbar, self.list, spacing=0)))
        columns.addWidget(self._beside)
        columns.setSizes([620, 424])
        columns.setFocusProxy(self.list)
        super().__init__(context, tr("Review"), columns)

        self.groups: list[ReviewGroup] = []
        self._by_sender = False
        self._ids: list[int] = []
        self._candidates: list[Candidate] = []
        self._earlier: dict[int, Candidate] = {}  # from the last look, for the user's ticks
        self._coming_back = False
        self.grouping = Button(tr("Group by Sender"), self._regroup)
        self.show_preview = Button(tr("Preview"), self._toggle_preview)
        self.show_preview.setCheckable(True)
        self.show_preview.setChecked(True)
        self.all_sure = Button("", self._file_all_sure, "primary")
        again = Button(tr("Look Again"), self.look)
        keys = {again: "L", self.show_preview: "V", self.grouping: "B", self.all_sure: "Ctrl+Return"}
        for button, key in keys.items():
            shortcut = QShortcut(QKeySequence(key), self, autoRepeat=False)
            shortcut.activated.connect(button.click)
            button.setToolTip(tip(shortcut.key().toString(QKeySequence.SequenceFormat.NativeText)))
            self.tools.addWidget(button)
        self.propose = Button(tr("Propose Folders"), commands.propose.trigger, "primary")
        self.tools.addWidget(self.propose)
        self.list.accepted.connect(lambda group: self._accept(group.ticked, group))
        self.list.opened.connect(self._open)
        self.list.moved.connect(self._follow_cursor)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.session.changed.connect(self._follow_mail)
        context.filer.settled.connect(self._follow_mail)

    def enter(self) -> None:
        if self._coming_back:
            self._coming_back = False
            self._follow_mail()
        else:
            self.look()

    def look(self) -> None:
        self._earlier |= {each.message.id: each for each in self._candidates if each.own_tick is not None}
        inboxes = self.session.inboxes
        share = _MOST_AT_ONCE // max(len(inboxes), 1)
        self._ids = [
            each
            for inbox in inboxes
            for each in listed_ids(self.session.library, inbox.id, kept_last=True)[:share].tolist()
        ]
        self.groups, self._candidates = [], []
        self.list.show_groups([])
        self.subtitle.setText("")
        self._ask(0)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.context.commands.withdraw(self)

    def _ask(self, done: int) -> None:
        def receive(verdicts: dict[int, Verdict]) -> None:
            lists = mailing_lists(self.session.library, verdicts)
            for message in summaries(self.session.library, verdicts):
                candidate = Candidate(message, verdicts[message.id], lists.get(message.id, ""))
                if (
                    earlier := self._earlier.get(message.id)
                ) and earlier.destination == candidate.destination:
                    candidate.own_tick = earlier.own_tick
                self._candidates.append(candidate)
            if self.isVisible():
                self._ask(done + _STEP)

        if done < len(self._ids):
            progress = tr("{done:,} of {total:,}", done=done, total=len(self._ids))
            stop = self.context.commands.inbox.trigger
            self.placeholder.show_notice("review", tr("Sorting the inbox…"), progress, tr("Cancel"), stop)
            ids = self._ids[done : done + _STEP]
            self.session.runner.run(MODEL, suggest, ids, then=receive, otherwise=self._explain, key=_KEY)
        else:
            self.session.runner.withdraw(_KEY)
            # Without folders, the senders are all that there is to group by.
            has_no_folders = bool(self._candidates) and not any(each.has_advice for each in self._candidates)
            self._set_grouping(self._by_sender or has_no_folders)

    def _set_grouping(self, by_sender: bool) -> None:
        self._by_sender = by_sender
        self.grouping.setText(tr("Group by Folder") if by_sender else tr("Group by Sender"))
        self.groups = grouped(self._candidates, self._by_sender)
        self._show()
        self.list.scrollToTop()
        self._follow_mail()

    def _regroup(self) -> None:
        if self.groups:
            self._set_grouping(not self._by_sender)

    def _toggle_preview(self) -> None:
        self.show_preview.setChecked(not self.show_preview.isChecked())
        self._beside.setVisible(self.show_preview.isChecked())
        self._follow_cursor()

    def _explain(self, failure: Failure) -> None:
        self.placeholder.show_notice(
            "warning", tr("The inbox could not be sorted"), "", tr("Try Again"), self.look
        )
        self.session.failed.emit(failure)

    def _follow_mail(self) -> None:
        """Follows moves, flags and Keep, whichever program made them."""
        if not self.groups or not self.isVisible() or self.context.filer.pending:
            return
        inboxes = {inbox.id for inbox in self.session.inboxes}
        now = {each.id: each for each in summaries(self.session.library, self._ids)}
        back: Row | None = None
        for group in self.groups:
            for member in group.members:
                member.message = now.get(member.message.id) or member.message._replace(folders=[])
                is_kept_since = member.message.kept and group.kind is not GroupKind.KEPT
                waiting = not inboxes.isdisjoint(member.message.folders) and not is_kept_since
                if waiting and not member.waiting:
                    back = (group, None if back else member)
                member.waiting = waiting
        if any(
            group.kind is GroupKind.KEPT and not each.message.kept
            for group in self.groups
            for each in group.waiting
        ):
            self.groups = grouped(self._candidates, self._by_sender)
        self._show(back)

    def _show(self, cursor: Row | None = None) -> None:
        self.list.show_groups(self.groups, cursor)
        count = sum(len(group.waiting) for group in self.groups)
        total = sum(inbox.size for inbox in self.session.inboxes)
        is_all = len(self._ids) >= total
        shown = messages(count) if is_all else tr("The newest {n:,} of {total:,}", n=count, total=total)
        keys = tr("{messages}. Space ticks, Enter accepts the ticked, ← → change group.", messages=shown)
        self.subtitle.setText(keys if count else tr("The inbox, a group at a time"))
        notice = self.placeholder.show_notice
        if count:
            self.placeholder.show_content()
        elif not self.session.inboxes:
            notice(
                "inbox", tr("There is no inbox"), tr("Right-click a folder and choose Use As to make it one.")
            )
        elif not total or (self.context.filer.pending and is_all):
            notice("check", tr("All filed"), tr("There is nothing left in the inbox."))
        else:
            text = trn("The inbox holds {n} more message.", "The inbox holds {n} more messages.", total)
            notice("check", tr("These are all dealt with"), text, tr("Look Again"), self.look)

    def _follow_cursor(self) -> None:
        sure = len(self._sure())
        self.all_sure.setText(tr("File All Sure ({n:,})", n=sure))
        self.all_sure.setEnabled(bool(sure))
        has_no_folders = bool(self.groups) and not any(each.verdict.suggestions for each in self._candidates)
        self.propose.setVisible(has_no_folders)
        self.all_sure.setHidden(has_no_folders)
        if not self.isVisible():
            return
        group, member = self.list.current or (None, None)
        if group is None or not group.waiting:
            self.context.commands.serve(self, {})
            return
        shown, chosen = member or group.waiting[0], [member] if member else group.chosen
        self.scope.setText(
            tr("For this message") if member else tr("For {messages}", messages=messages(len(chosen)))
        )
        why = tr(
            "{place}: {reason}",
            place=self.list.review.name_of(shown.destination),
            reason=shown.verdict.reason,
        )
        why = why if shown.has_advice else tr("No folder to suggest yet")
        self.reason.setText(why)
        self.reason.setToolTip(tip(why))
        self.preview.show_selection(shown.message if self.show_preview.isChecked() else None, 1)
        self.context.commands.serve(self, self._handlers(group, shown, chosen, is_group=member is None))

    def _handlers(
        self, group: ReviewGroup, shown: Candidate, chosen: list[Candidate], is_group: bool
    ) -> Handlers:
        commands = self.context.commands
        handlers: Handlers = {
            commands.next: partial(self.list.step, 1),
            commands.previous: partial(self.list.step, -1),
        }
        handlers |= reading_handlers(self, self.context, shown.message, lambda: [shown.message.id])
        if not chosen:
            return handlers
        from_group = group if is_group else None
        chooser = Chooser.GROUP if len(chosen) > 1 else Chooser.USER
        move = partial(self._move, chosen, from_group, chooser)
        # To archive a group that the model would archive is to accept its guess.
        agrees = {
            role: len(chosen) > 1 and all(each.destination is action for each in chosen)
            for action, role in ROLES.items()
        }
        for action, role in (
            (commands.archive, Role.ARCHIVE),
            (commands.trash, Role.TRASH),
            (commands.junk, Role.JUNK),
        ):
            handlers[action] = partial(
                self._move, chosen, from_group, Chooser.ACCEPTED if agrees.get(role) else chooser, role
            )
        title = trn("File this message in", "File {n} messages in", len(chosen))
        offer = [] if is_group else shown.verdict.suggestions
        keep = partial(self._keep, chosen, from_group)
        return handlers | {
            commands.agree: partial(
                self._accept, chosen, from_group, Chooser.ACCEPTED if is_group else Chooser.USER
            ),
            commands.move: lambda: FolderPicker(self, self.session, title, move, group.account, offer).open(),
            commands.keep: partial(self.context.filer.keep, [shown.message.id], False)
            if shown.message.kept
            else keep,
            commands.keep_until: partial(ask_until, self, keep),
        }

    def _sure(self) -> list[Candidate]:
        return [each for group in self.groups for each in group.ticked if each.sure]

    def _file_all_sure(self) -> None:
        self._accept(self._sure(), None)

    def _accept(
        self, members: list[Candidate], group: ReviewGroup | None, chooser: Chooser = Chooser.ACCEPTED
    ) -> None:
        """Does what is suggested for each. All that move do so as one step of undo."""
        filings, kept = [], []
        for member in members:
            if not isinstance(to := member.destination, Action):
                filings.append((member.message.id, to))
            elif to is Action.KEEP:
                kept.append(member.message.id)
            elif folder := folder_with_role(self.session.folders.values(), member.message.account, ROLES[to]):
                filings.append((member.message.id, folder.id))
            else:  # The folder has gone since, and is made again.
                self.context.filer.file([member.message.id], ROLES[to], chooser=chooser)
        if filings:
            self.context.filer.file_each(filings, chooser)
        if kept:
            self.context.filer.keep(kept)
        self._go_on(members, group)

    def _move(
        self, members: list[Candidate], group: ReviewGroup | None, chooser: Chooser, to: int | Role
    ) -> None:
        self.context.filer.file([member.message.id for member in members], to, chooser=chooser)
        self._go_on(members, group)

    def _keep(self, members: list[Candidate], group: ReviewGroup | None, until: int | None = None) -> None:
        self.context.filer.keep([member.message.id for member in members], True, until)
        self._go_on(members, group)

    def _go_on(self, members: list[Candidate], group: ReviewGroup | None) -> None:
        """Takes the messages off the list at once and, after a whole group, goes to the next heading."""
        if not members:
            return
        for member in members:
            member.waiting = False
        place = self.groups.index(group) if group in self.groups else None
        nearest = [] if place is None else self.groups[place + 1 :] + self.groups[place::-1]
        self._show(next(((each, None) for each in nearest if each.waiting), None))

    def _open(self, message: int) -> None:
        self._coming_back = True
        self.context.show_message.emit(message)

    def _show_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([each for each in self.context.commands.message_menu.actions() if each.isEnabled()])
        menu.popup(self.list.viewport().mapToGlobal(point))
