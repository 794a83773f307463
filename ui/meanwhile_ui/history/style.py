"""The window's theme, and the few things that only the browser has."""

from string import Template

from meanwhile_ui import theme

_SHEET = Template("""
#history { background: $ground; }
#heading { border-bottom: 1px solid $line; }
ConversationList { border: none; outline: none; }
Notice { background: $raised; border-bottom: 1px solid $line; }
Notice[tone="warning"] { background: $warning_wash; }
""")


def colours() -> dict[str, str]:
    return theme.DARK if theme.system_is_dark() else theme.LIGHT


def style_sheet() -> str:
    return theme.style_sheet() + _SHEET.substitute(colours())
