"""The sidebar beside the current screen, and going from one screen to another."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter, QStackedWidget

from mailassist.gui.context import Context
from mailassist.gui.folder_picker import FolderPicker
from mailassist.gui.mailbox.listing import ListChoice
from mailassist.gui.mailbox.page import MailPage
from mailassist.gui.pages.history import FiledForYouPage, HistoryPage
from mailassist.gui.pages.insights import InsightsPage
from mailassist.gui.pages.page import Page
from mailassist.gui.pages.people import PeoplePage
from mailassist.gui.pages.proposals import ProposalsPage
from mailassist.gui.pages.review import ReviewPage
from mailassist.gui.pages.senders import SendersPage
from mailassist.gui.pages.tidy import TidyPage
from mailassist.gui.sidebar import Sidebar
from mailassist.gui.tags import TagsPage
from mailassist.gui.text import tr
from mailassist.services.library import summaries


class Screens(QSplitter):
    def __init__(self, context: Context) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._context, self._session, commands = context, context.session, context.commands
        self.sidebar = Sidebar(context)
        self.mail = MailPage(context)
        self.stack = QStackedWidget()
        self.stack.addWidget(self.mail)
        self.addWidget(self.sidebar)
        self.addWidget(self.stack)
        self.setStretchFactor(1, 1)
        self.setSizes([236, 1044])
        self._makers: dict[QAction, Callable[[Context], Page]] = {
            commands.review: ReviewPage,
            commands.tags: TagsPage,
            commands.people: PeoplePage,
            commands.insights: InsightsPage,
            commands.propose: ProposalsPage,
            commands.history: HistoryPage,
            commands.filed_for_you: FiledForYouPage,
            commands.senders: SendersPage,
            commands.tidy: TidyPage,
        }
        self._pages: dict[QAction, Page] = {}  # each is made when it is first wanted
        self._awaited: int | None = None  # the account whose inbox opens as soon as it has one
        self._came_by_tree = False

        for action in self._makers:
            action.triggered.connect(lambda _=False, action=action: self.show_page(action))
        commands.propose.triggered.connect(self._propose)
        context.show_person.connect(self._show_person)
        commands.inbox.triggered.connect(self.show_inbox)
        commands.search.triggered.connect(self._start_search)
        commands.go_to_folder.triggered.connect(self._pick_folder)
        context.show_folder.connect(self.show_folder)
        context.show_search.connect(lambda query: self._show_mail(ListChoice(query=query)))
        context.show_message.connect(self._show_message)
        self.sidebar.tree.folder_chosen.connect(self._follow_tree)
        self.sidebar.tree.clicked_folder.connect(self.mail.take_focus)
        self.sidebar.tree.dropped.connect(self.mail.drop_on)
        self.sidebar.tray.dropped.connect(self.mail.drop_on)
        self.mail.drag_started.connect(self.sidebar.begin_drag)
        self.mail.drag_ended.connect(self.sidebar.end_drag)
        self.mail.column.listing_changed.connect(self._mark_place)
        self._session.folders_changed.connect(self._follow_folders)
        context.filer.settled.connect(self._stay)

    def take_focus(self) -> None:
        page = self.stack.currentWidget()
        (page if isinstance(page, Page) else self.mail).take_focus()

    def show_page(self, action: QAction) -> Page:
        if action not in self._pages:
            self._pages[action] = self._makers[action](self._context)
            self.stack.addWidget(self._pages[action])
        self.stack.setCurrentWidget(self._pages[action])
        self._mark_place()
        self.take_focus()
        return self._pages[action]

    def show_folder(self, folder: int | None) -> None:
        self._show_mail(ListChoice(folder))

    def show_inbox(self) -> None:
        """Shows the current account's inbox, or else its largest folder."""
        current = self._session.folders.get(self.mail.column.folder or 0)
        inboxes = sorted(
            self._session.inboxes, key=lambda inbox: not current or inbox.account != current.account
        )
        largest = sorted(self._session.folders.values(), key=lambda folder: -folder.size)
        self.show_folder(next((folder.id for folder in inboxes + largest), None))

    def await_inbox(self, account: int) -> None:
        self._awaited = account
        self._follow_folders()

    def _show_mail(self, listing: ListChoice, focus: bool = True) -> None:
        self._awaited, self._came_by_tree = None, not focus
        self.stack.setCurrentWidget(self.mail)
        self.mail.column.open(listing)
        if focus:
            self.take_focus()

    def _follow_tree(self, folder: int) -> None:
        if self.stack.currentWidget() is not self.mail or self.mail.column.lister.listing != ListChoice(
            folder
        ):
            self._show_mail(ListChoice(folder), focus=False)
            self.sidebar.tree.setFocus()

    def _show_message(self, message: int) -> None:
        for found in summaries(self._session.library, [message]):
            self.mail.column.select_next = [message]
            inboxes = [inbox.id for inbox in self._session.inboxes if inbox.id in found.folders]
            self.show_folder(next(iter(inboxes + found.folders), None))

    def _show_person(self, address: str) -> None:
        page = self._pages.get(self._context.commands.people)
        if page is None or not page.isVisible():
            page = self.show_page(self._context.commands.people)
        assert isinstance(page, PeoplePage)
        page.show_person(address)

    def _propose(self) -> None:
        page = self._pages[self._context.commands.propose]
        assert isinstance(page, ProposalsPage)
        page.propose_for(self.mail.column.folder or 0)

    def _start_search(self) -> None:
        self.stack.setCurrentWidget(self.mail)
        self._mark_place()
        self.mail.column.search.setFocus()
        self.mail.column.search.selectAll()

    def _pick_folder(self) -> None:
        FolderPicker(self, self._session, tr("Go to folder"), self.show_folder).open()

    def _mark_place(self) -> None:
        page, inboxes = self.stack.currentWidget(), [inbox.id for inbox in self._session.inboxes]
        folder = self.mail.column.lister.listing.folder if page is self.mail else None
        place = next((action for action, each in self._pages.items() if each is page), None)
        if inboxes == [folder] and not self._came_by_tree:
            place, folder = self._context.commands.inbox, None
        self.sidebar.places.select(place)
        self.sidebar.tree.mark(folder)

    def _stay(self) -> None:
        """The list must not be swapped under someone who has begun filing."""
        self._awaited = None

    def _follow_folders(self) -> None:
        """A first import brings its folders one by one, and the inbox may not be the first."""
        awaited = [inbox.id for inbox in self._session.inboxes if inbox.account == self._awaited]
        if awaited and self.stack.currentWidget() is self.mail:
            self.show_folder(awaited[0])
        elif self.mail.column.folder not in self._session.folders:
            self.show_inbox()
            shown = self._session.folders.get(self.mail.column.folder or 0)
            if shown and not self._session.inboxes:
                self._awaited = shown.account
