"""Colours and type, light or dark as the system is."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication

LIGHT = {
    "ground": "#ffffff",
    "side": "#f5f5f9",
    "card": "#ffffff",
    "raised": "#f0f0f6",
    "line": "#dedee8",
    "edge": "#b4b4c8",
    "plain": "#1d1d2b",
    "quiet": "#5f6074",
    "accent": "#5145d8",
    "good": "#15713f",
    "warning": "#8f5200",
    "bad": "#bb2632",
    "fill": "#5145d8",
    "accent_wash": "#ebe9fd",
    "good_wash": "#e0f4e8",
    "warning_wash": "#fdf2dc",
    "bad_wash": "#fde9ea",
}
DARK = {
    "ground": "#1a1a22",
    "side": "#14141a",
    "card": "#202029",
    "raised": "#282833",
    "line": "#363644",
    "edge": "#55556a",
    "plain": "#ebebf3",
    "quiet": "#a2a3b7",
    "accent": "#aca5ff",
    "good": "#69d398",
    "warning": "#f0bb62",
    "bad": "#ff9096",
    "fill": "#675be6",
    "accent_wash": "#302c5a",
    "good_wash": "#1b3629",
    "warning_wash": "#382e1b",
    "bad_wash": "#402226",
}

_SHEET = Template("""
QWidget { color: $plain; background: transparent;
    selection-background-color: $accent; selection-color: $ground; }
MainWindow, SettingsDialog, QMenu, QToolTip { background: $ground; }
QMenu, QToolTip { color: $plain; border: 1px solid $line; padding: 4px; }
QMenu::separator { height: 1px; background: $line; margin: 4px 0; }
QMenu::item:selected { background: $accent_wash; color: $plain; }
QMenu::item:disabled { color: $quiet; }
Header { border-bottom: 1px solid $line; }
Footer, #bar { border-top: 1px solid $line; }
QSplitter::handle { background: $line; }
#side { background: $side; }
#title { font-size: ${large}pt; font-weight: 600; }
#strong { font-weight: 600; }
#small { font-size: ${small}pt; }

#card { background: $card; border: 1px solid $line; border-radius: 10px; }
#card[tone="accent"] { border-color: $accent; }
#card[tone="warning"], #step[tone="warning"] { border-color: $warning; }
#step { background: $side; border: 1px solid $line; border-radius: 8px; }
#approval { background: $warning_wash; border-radius: 8px; }
#inset { background: $raised; border-radius: 8px; }
#listing { background: $ground; border: 1px solid $line; border-radius: 6px;
    font-family: "$mono"; font-size: ${small}pt; }
#editor { background: $card; border: 1px solid $line; border-radius: 8px; padding: 4px;
    font-family: "$mono"; }
#editor:focus, #listing:focus { border-color: $accent; }
#bubble { background: $raised; border-radius: 14px; }
#bubble[tone="accent"] { background: $accent_wash; }
Banner { background: $warning_wash; border-radius: 10px; }
Banner#notice { background: $accent_wash; }
#guide { background: $side; border: 1px solid $line; border-radius: 12px; }
#orb { background: $raised; border-radius: 20px; }
Overlay[masked="true"] { background: $edge; }
#overlay { background: $card; border: 1px solid $edge; border-radius: 14px; }
#overlay #orb { border-radius: 16px; }
#overlay > QScrollArea { border-bottom: 1px solid $line; }

Button { background: $card; border: 1px solid $line; border-radius: 8px; padding: 7px 11px; }
Button#small { padding: 3px 8px; border-radius: 6px; }
Button[flat="true"] { background: transparent; border-color: transparent; padding: 4px; }
Button:hover { background: $raised; }
Button:pressed { background: $line; }
Button:checked { background: $warning_wash; border-color: $warning; }
Button:focus, Button[flat="true"]:focus { border-color: $accent; background: $accent_wash; }
Button:disabled { color: $quiet; background: transparent; border-style: dashed; }
Button:default { border-color: $accent; }
Button#primary { background: $fill; border-color: $fill; color: #ffffff; font-weight: 600; }
Button#primary:hover { border-color: $accent; }
Button#primary:focus { border: 2px solid $plain; padding: 6px 10px; }
Button#primary:disabled { color: $quiet; background: transparent; border-color: $line; }
Button#talk:pressed { background: $good_wash; border-color: $good; }
QCheckBox, QRadioButton { spacing: 8px; padding: 2px 4px 2px 2px; outline: none;
    border: 1px solid transparent; border-radius: 6px; }
QCheckBox:focus, QRadioButton:focus { border-color: $accent; background: $accent_wash; }
QCheckBox:disabled { color: $quiet; }
QCheckBox::indicator, QRadioButton::indicator { width: 14px; height: 14px; background: $card;
    border: 1px solid $quiet; border-radius: 4px; }
QCheckBox::indicator:checked { background: $fill; border-color: $fill;
    image: url(icons:tick.svg); }
QRadioButton::indicator { border-radius: 8px; }
QRadioButton::indicator:checked { width: 6px; height: 6px; background: #ffffff;
    border: 5px solid $fill; }
#entry { background: $card; border: 1px solid $line; border-radius: 8px; padding: 7px 8px;
    placeholder-text-color: $quiet; }
#entry:focus { border-color: $accent; }
Dropdown { combobox-popup: 0; }
Dropdown QLineEdit { border: none; placeholder-text-color: $quiet; }
Dropdown::drop-down { border: none; width: 30px; }
Dropdown QListView { background: $card; border: 1px solid $line; outline: none; }
Dropdown QListView::item { padding: 6px 8px; }
Dropdown QListView::item:selected { background: $accent_wash; color: $plain; }

/* Where the desktop has no file dialog, Qt's own inherits this sheet from its parent. */
QFileDialog { background: $ground; }
QFileDialog QAbstractItemView, QFileDialog QLineEdit, QFileDialog QComboBox,
QFileDialog QPushButton { background: $card; border: 1px solid $line; padding: 4px 10px; }
QFileDialog QAbstractItemView { padding: 0; }
QFileDialog QHeaderView { border: none; }
QFileDialog QHeaderView::section { background: $raised; border: none; padding: 4px; }
QFileDialog QToolButton { background: #dedee8; border-radius: 4px; padding: 3px; }
QFileDialog *:focus { border-color: $accent; }

QProgressBar { background: $line; border: none; border-radius: 3px;
    min-height: 6px; max-height: 6px; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }
QTabWidget::pane { border: none; }
Body QTabWidget::pane, SettingsDialog QTabWidget::pane { border-top: 1px solid $line; }
QTabWidget::tab-bar { left: 12px; }
QTabBar::tab { color: $quiet; padding: 6px 4px; margin: 4px 12px 0 0;
    border-bottom: 2px solid transparent; }
QTabBar::tab:selected { color: $plain; border-bottom-color: $accent; }
QTabBar::tab:selected:focus { background: $accent_wash;
    border-top-left-radius: 6px; border-top-right-radius: 6px; }
QScrollArea, Paragraph { border: none; }
QScrollArea { border-left: 1px solid transparent; }
Banners { border-bottom: 1px solid $line; }
QScrollArea:focus { border-left-color: $accent; }
QScrollBar:vertical { width: 10px; margin: 2px; }
QScrollBar::handle:vertical { background: $line; border-radius: 3px; min-height: 28px; }
QScrollBar:horizontal { height: 10px; margin: 2px; }
QScrollBar::handle:horizontal { background: $line; border-radius: 3px; min-width: 28px; }
QScrollBar::handle:hover, #listing QScrollBar::handle { background: $quiet; }
QScrollBar::add-line, QScrollBar::sub-line { height: 0; width: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
""")


_MARKDOWN = Template("""
p, ul, ol, blockquote, table { margin-top: 0; margin-bottom: 6px; }
h1, h2, h3, h4, h5, h6 { font-size: medium; font-weight: 600; margin: 4px 0; }
blockquote { color: $quiet; margin-left: 12px; }
a { color: $accent; }
.aside { color: $quiet; font-size: ${small}pt; }
pre, code { font-family: "$mono"; font-size: ${small}pt; }
pre { white-space: pre-wrap; margin: 0; }
table.data { border-collapse: collapse; }
th, td { padding: 3px 8px 3px 0; border-bottom: 1px solid $line; }
th { color: $quiet; font-size: ${small}pt; font-weight: 400; text-align: left; }
td.code { background-color: $raised; padding: 6px 8px; border-bottom: none; }
""")


def markdown_sheet() -> str:
    return _MARKDOWN.substitute(colours(), small=small_points(), mono=_monospace())


def _monospace() -> str:
    return QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()


def system_is_dark() -> bool:
    scheme = QGuiApplication.styleHints().colorScheme()
    if scheme == Qt.ColorScheme.Unknown:
        return QGuiApplication.palette().window().color().lightness() < 128
    return scheme == Qt.ColorScheme.Dark


def colours() -> dict[str, str]:
    return DARK if system_is_dark() else LIGHT


def small_points() -> float:
    return round(QGuiApplication.font().pointSizeF() * 0.9, 1)


def style_sheet() -> str:
    palette = colours()
    mono = _monospace()
    large = round(QGuiApplication.font().pointSizeF() * 1.3, 1)
    rules = [_SHEET.substitute(palette, large=large, small=small_points(), mono=mono)]
    for tone in ("quiet", "accent", "good", "warning", "bad"):
        rules.append(f'*[tone="{tone}"] {{ color: {palette[tone]}; }}')
        if wash := palette.get(f"{tone}_wash"):
            rules.append(f'#orb[tone="{tone}"] {{ background: {wash}; }}')
    return "\n".join(rules)
