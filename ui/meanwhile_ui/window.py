from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QGuiApplication,
    QHideEvent,
    QIcon,
    QKeySequence,
    QResizeEvent,
    QShortcut,
    QShowEvent,
)
from PySide6.QtWidgets import QTabWidget, QWidget

from meanwhile.core.controls import Controls
from meanwhile.core.events import Event, Problem, ProblemSolved, StateChanged
from meanwhile_ui import theme
from meanwhile_ui.file_manager import FolderOpener
from meanwhile_ui.first_run.guide import TRY, Guide
from meanwhile_ui.models.problems import ENGINE, MENDED_IN_SETTINGS
from meanwhile_ui.models.session import SessionModel, WayOfListening
from meanwhile_ui.routines.page import RoutinesPage
from meanwhile_ui.settings.opener import SettingsOpener
from meanwhile_ui.views.banners import Banners
from meanwhile_ui.views.body import Body
from meanwhile_ui.views.composer import MUTE_KEYS, QUIET_KEYS, STOP_KEYS, Composer
from meanwhile_ui.views.conversation import ConversationView
from meanwhile_ui.views.downloads import Downloads
from meanwhile_ui.views.footer import Footer
from meanwhile_ui.views.header import HISTORY_KEYS, OPEN_FOLDER_KEYS, SETTINGS_KEYS, Header
from meanwhile_ui.views.panel import CallPanel
from meanwhile_ui.views.plugins import PluginList
from meanwhile_ui.views.upcoming import UpcomingSection
from meanwhile_ui.widgets.icons import use_icons
from meanwhile_ui.widgets.layout import column

_REDRAW_MS = 40
_ICONS_BELOW = 880
_BANNER_SHARE = 0.25
_FOLDER_PROBLEM = "the plugin folder"


class MainWindow(QWidget):
    """The main window: events go in through `apply`, and commands go out through `Controls`."""

    closed = Signal()
    """The user is done with Meanwhile."""
    presented = Signal()
    """The user has called it up."""
    put_away = Signal()
    painted = Signal()
    status_changed = Signal()

    def __init__(self, controls: Controls, *, plugin_folder: Path, icons: Path) -> None:
        super().__init__()
        use_icons(icons)
        self._controls = controls
        self.session = session = SessionModel()
        self._folder_opener = FolderOpener(plugin_folder, self)
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._is_asking = False
        self.outlives_closing = False
        """Closing then only hides it."""
        self._follow_system_theme()

        self.header = Header(session, controls)
        self.settings = SettingsOpener(self)
        self.problems = Banners(session)
        self.guide = Guide(session, controls)
        self.conversation = ConversationView(session)
        self.downloads = Downloads(session)
        self.composer = Composer(session, controls)
        self.panel = CallPanel(session.calls, controls)
        self.plugins = PluginList(session.plugins, plugin_folder)
        self.routines = RoutinesPage()
        self.upcoming = UpcomingSection(session, controls)
        self.footer = Footer(session)
        self.tabs = QTabWidget()

        self.setWindowTitle("Meanwhile")
        self.setWindowIcon(QIcon(str(icons / "meanwhile.svg")))
        self.setMinimumSize(420, 560)
        self.resize(1000, 680)
        self._lay_out()
        self._connect()
        self.refresh()
        self.composer.entry.setFocus()

    def apply(self, event: Event) -> None:
        """Take in an event. Drawing follows shortly, once for a whole burst of them."""
        self.session.apply(event)
        if self.isVisible() and not self._redraw.isActive():
            self._redraw.start()
        if isinstance(event, StateChanged | Problem | ProblemSolved):
            self.status_changed.emit()

    def show_choices(self, way: WayOfListening, *, quiet: bool) -> None:
        self.session.way, self.session.is_quiet = way, quiet
        self.refresh()
        self.status_changed.emit()

    def present(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.presented.emit()

    def quit(self) -> None:
        self.hide()
        self.closed.emit()  # Qt sends no close event to a window that was closed already

    def refresh(self) -> None:
        """Draw every event so far, now."""
        self._redraw.stop()
        for view in (
            self.header,
            self.problems,
            self.guide,
            self.conversation,
            self.downloads,
            self.composer,
            self.panel,
            self.plugins,
            self.upcoming,
            self.footer,
        ):
            view.refresh()
        running = self.session.calls.running_count
        asking = len(self.session.calls.asking)
        only_approvals = all(call.asks_for == "approval" for call in self.session.calls.asking)
        news = (
            f"{asking:,} to {'approve' if only_approvals else 'answer'}"
            if asking
            else f"{running:,} running"
        )
        self.tabs.setTabText(0, f"Activity · {news}" if running else "Activity")
        self.tabs.setTabText(1, self.plugins.title)
        if asking and not self._is_asking:
            self.tabs.setCurrentWidget(self.panel)
            self.panel.verticalScrollBar().setValue(0)
        self._is_asking = bool(asking)
        self._share_space()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ApplicationPaletteChange:
            self._follow_system_theme()
        elif event.type() == QEvent.Type.Paint:
            self.painted.emit()
        return super().event(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.put_away.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.body.fit(self.width())
        self.header.set_narrow(self.width() < _ICONS_BELOW)
        self.upcoming.setMaximumHeight(
            int(self.height() * (0.16 if self.body.is_stacked else 0.34))
        )
        self.problems.setMaximumHeight(int(self.height() * _BANNER_SHARE))

    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        if not self.outlives_closing:
            self.closed.emit()

    def _lay_out(self) -> None:
        talk = QWidget()
        # It is empty while a download and the guide need room.
        self.conversation.setMinimumHeight(1)
        parts = (self.guide, self.conversation, self.downloads, self.composer)
        talk.setLayout(column(*parts, grow=self.conversation, gap=0))
        self.tabs.addTab(self.panel, "Activity")
        self.tabs.addTab(self.plugins, "Plugins")
        self.tabs.addTab(self.routines, "Routines")
        self.tabs.tabBar().setAccessibleName("Side panel")
        side = QWidget()
        side.setLayout(column(self.tabs, self.upcoming, grow=self.tabs, gap=0))
        self.body = Body(talk, side)
        self.setLayout(
            column(self.header, self.problems, self.body, self.footer, grow=self.body, gap=0)
        )

    def _share_space(self) -> None:
        step, is_downloading = self.guide.step, not self.downloads.isHidden()
        with_guide = 21 if is_downloading else 45 if step == TRY else 30
        usually = 50 if step is None else with_guide
        needs_room = self._is_asking or self.tabs.currentWidget() is not self.panel
        self.body.when_stacked_give_panel(75 if needs_room else usually)

    def _connect(self) -> None:
        self._redraw.timeout.connect(self.refresh)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self.composer.sent.connect(self.conversation.scroll_to_end)
        self.header.folder_button.clicked.connect(self._open_plugin_folder)
        self.header.problems_button.clicked.connect(self._toggle_problems)
        self.problems.retry_requested.connect(self._retry)
        self._folder_opener.failed.connect(self._report_folder_problem)
        self.composer.muted.connect(self.status_changed)
        self.plugins.wants_showing.connect(lambda: self.tabs.setCurrentWidget(self.plugins))
        self.plugins.tool_tried.connect(lambda: self.tabs.setCurrentWidget(self.panel))
        self.routines.ran.connect(lambda: self.tabs.setCurrentWidget(self.panel))
        self.tabs.currentChanged.connect(self._share_space)
        self.guide.moved.connect(self._share_space)
        self.guide.ended.connect(self.composer.entry.setFocus)
        self.guide.cloud_wanted.connect(lambda: self.settings.open("Engine", "openai"))
        self.settings.opened.connect(self.guide.engine.stop_counting)
        self.header.settings_button.clicked.connect(lambda: self.settings.open())
        self.problems.settings_requested.connect(
            lambda source: self.settings.open(MENDED_IN_SETTINGS[source])
        )
        for keys, action in (
            (STOP_KEYS, self.composer.stop_button.click),
            (MUTE_KEYS, self.composer.mute_button.click),
            (QUIET_KEYS, self.composer.quiet_button.click),
            (OPEN_FOLDER_KEYS, self.header.folder_button.click),
            (HISTORY_KEYS, self.header.history_button.click),
            (SETTINGS_KEYS, self.header.settings_button.click),
            ("Ctrl+L", self.composer.entry.setFocus),
            ("Ctrl+W", self.close),
            ("Ctrl+Q", self.quit),
        ):
            QShortcut(QKeySequence(keys), self).activated.connect(action)

    def _follow_system_theme(self) -> None:
        if (sheet := theme.style_sheet()) != self.styleSheet():
            self.setStyleSheet(sheet)

    def _open_plugin_folder(self) -> None:
        self.apply(ProblemSolved(source=_FOLDER_PROBLEM))
        self._folder_opener.open()

    def _report_folder_problem(self, message: str) -> None:
        self.apply(Problem(source=_FOLDER_PROBLEM, message=message))

    def _toggle_problems(self) -> None:
        self.session.problems.toggle_all()
        self.refresh()

    def _retry(self) -> None:
        # If this try fails too, its problem arrives afresh.
        self.apply(ProblemSolved(source=ENGINE))
        self._controls.retry()
