"""The inbox by suggested folder. What it shows stands still until the user asks it to look again."""

from mailassist.gui.context import Context
from mailassist.gui.look.widgets import Button
from mailassist.gui.pages.page import Page
from mailassist.gui.pages.review_groups import Candidate, Group, grouped
from mailassist.gui.pages.review_list import ReviewList
from mailassist.gui.text import messages, tr
from mailassist.gui.work import tasks
from mailassist.gui.work.calls import Failure
from mailassist.records import Suggestion
from mailassist.services.library import folder_ids, ids_within, summaries

_MOST_AT_ONCE = 2000
_STEP = 100
_KEY = "review"


class ReviewPage(Page):
    def __init__(self, context: Context) -> None:
        self.list = ReviewList(context.session)
        super().__init__(context, tr("Review"), self.list)
        self.groups: list[Group] = []
        self._ids: list[int] = []
        self._candidates: list[Candidate] = []
        self._choices: dict[tuple[int, int], bool] = {}  # the user's ticks, by message and folder
        self._coming_back = False
        self.tools.addWidget(Button(tr("Look Again"), self.look, icon_name="refresh"))
        self.list.accepted.connect(self._accept)
        self.list.opened.connect(self._open)
        self.session.mail_changed.connect(self._follow_mail)
        context.filer.settled.connect(self._follow_mail)

    def enter(self) -> None:
        if self._coming_back:
            self._coming_back = False
            self._follow_mail()
        else:
            self.look()

    def look(self) -> None:
        for each in (member for group in self.groups for member in group.members):
            if each.ticked != each.choice.sure:
                self._choices[each.message.id, each.choice.folder] = each.ticked
        inboxes = self.session.inboxes
        share = _MOST_AT_ONCE // max(len(inboxes), 1)
        self._ids = [
            each for inbox in inboxes for each in folder_ids(self.session.library, inbox.id, share).tolist()
        ]
        self.groups, self._candidates = [], []
        self.subtitle.setText("")
        self._ask(0)

    def _ask(self, done: int) -> None:
        def receive(suggested: dict[int, list[Suggestion]]) -> None:
            for message in summaries(self.session.library, suggested):
                if choices := suggested[message.id]:
                    ticked = choices[0].sure and message.id not in self.context.advice.skipped
                    ticked = self._choices.get((message.id, choices[0].folder), ticked)
                    self._candidates.append(Candidate(message, choices[0], ticked))
            if self.isVisible():
                self._ask(done + _STEP)

        if done < len(self._ids):
            progress = tr("{done:,} of {total:,}", done=done, total=len(self._ids))
            self.placeholder.show_notice("review", tr("Sorting the inbox…"), progress)
            ids = self._ids[done : done + _STEP]
            self.session.adviser.ask(tasks.suggest, ids, then=receive, otherwise=self._explain, key=_KEY)
        else:
            self.session.adviser.withdraw(_KEY)
            self.groups = grouped(self._candidates)
            self._show()
            self.list.scrollToTop()

    def _explain(self, failure: Failure) -> None:
        self.placeholder.show_notice(
            "warning", tr("The inbox could not be sorted"), "", tr("Try Again"), self.look
        )
        self.session.failed.emit(failure)

    def _follow_mail(self) -> None:
        if self.groups and self.isVisible() and not self.context.filer.pending:
            waiting = set(
                ids_within(self.session.library, self._ids, [inbox.id for inbox in self.session.inboxes])
            )
            back = None
            for group in self.groups:
                for member in group.members:
                    back = group if not member.waiting and member.message.id in waiting else back
                    member.waiting = member.message.id in waiting
            self._show(back)

    def _show(self, cursor: Group | None = None) -> None:
        self.list.show_groups(self.groups, (cursor, None) if cursor else None)
        count = sum(len(group.waiting) for group in self.groups)
        total = sum(inbox.size for inbox in self.session.inboxes)
        shown = (
            messages(count)
            if len(self._ids) >= total or count >= total
            else tr("The newest {n:,} of {total:,}", n=count, total=total)
        )
        keys = tr("{messages}, surest first. Space ticks, Enter files a group, O opens.", messages=shown)
        self.subtitle.setText(keys if count else tr("The inbox, grouped by suggested folder"))
        notice, commands = self.placeholder.show_notice, self.context.commands
        if count:
            self.placeholder.show_content()
        elif not self.session.inboxes:
            notice(
                "inbox", tr("There is no inbox"), tr("Right-click a folder and choose Use As to make it one.")
            )
        elif not total or (self.groups and total <= len(self._ids) and self.context.filer.pending):
            notice("check", tr("All filed"), tr("There is nothing left in the inbox."))
        elif self.groups:
            notice(
                "check", tr("That batch is filed"), tr("The inbox holds more."), tr("Look Again"), self.look
            )
        else:
            text = tr("Create a few, or let mailassist propose some from your mail.")
            notice(
                "folder",
                tr("No folders to suggest yet"),
                text,
                tr("Propose Folders"),
                commands.propose.trigger,
            )

    def _accept(self, group: Group) -> None:
        if members := group.ticked:
            self.context.filer.file([member.message.id for member in members], group.folder)
            for member in members:
                member.waiting = False
            place = self.groups.index(group)
            nearest = self.groups[place + 1 :] + self.groups[place::-1]
            self._show(next((each for each in nearest if each.waiting), None))

    def _open(self, message: int) -> None:
        self._coming_back = True
        self.context.show_message.emit(message)
