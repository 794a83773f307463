"""What the tools share: their set, and this operating system. All have the same functions."""

import sys

from meanwhile import Tools

if sys.platform == "win32":
    from . import windows as system
elif sys.platform == "darwin":
    from . import macos as system
else:
    from . import linux as system

__all__ = ["system", "tools"]

tools = Tools()
