"""Importing a plugin, in its worker, from the copy of its code."""

import importlib
import importlib.util
import linecache
import os
import re
import site
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from meanwhile.tools.plugins.files import PluginCode
from meanwhile.tools.results import error_text


class _CopyLoader(SourceFileLoader):
    """`__file__` and tracebacks name the real file, but its text is never read from disk."""

    def __init__(self, module: str, path: str, text: str) -> None:
        super().__init__(module, path)
        self._text = text

    def get_source(self, fullname: str) -> str:
        return self._text

    def get_code(self, fullname: str) -> CodeType:
        lines = [f"{line}\n" for line in self._text.split("\n")]
        linecache.cache[self.path] = (len(self._text), None, lines, self.path)
        return compile(self._text, self.path, "exec", dont_inherit=True)


class _CopyFinder:
    def __init__(self, code: PluginCode, root: str) -> None:
        self._code = code
        self.root = root

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        root, *parts = fullname.split(".")
        if root != self.root:
            return None
        place = Path(self._code.path, *parts)
        for file, inside in (
            (str(place / "__init__.py"), [str(place)]),
            (f"{place}.py" if parts else str(place), None),
        ):
            if file in self._code.files:
                loader = _CopyLoader(fullname, file, self._code.files[file])
                return importlib.util.spec_from_file_location(
                    fullname, file, loader=loader, submodule_search_locations=inside
                )
        if any(place in Path(file).parents for file in self._code.files):
            namespace = ModuleSpec(fullname, None, is_package=True)
            namespace.submodule_search_locations = [str(place)]
            return namespace
        return None


def use_packages(folder: str) -> None:
    """They come before the app's libraries, but not for a Python that the plugin starts."""
    first, _, rest = os.environ.get("PYTHONPATH", "").partition(os.pathsep)
    if first == folder:
        os.environ["PYTHONPATH"] = rest
    sys.path.insert(0, folder)
    site.addsitedir(folder)  # for .pth files


def import_plugin(code: PluginCode) -> ModuleType:
    importlib.invalidate_caches()  # a library may have been installed since this worker started
    name = _module_name(code)
    sys.meta_path.insert(0, _CopyFinder(code, name))
    return importlib.import_module(name)


def forget_plugins() -> None:
    """So that the next plugin in this process can neither import one nor be taken for it."""
    for finder in [each for each in sys.meta_path if isinstance(each, _CopyFinder)]:
        sys.meta_path.remove(finder)
        for name in [each for each in sys.modules if each.partition(".")[0] == finder.root]:
            del sys.modules[name]


def _module_name(code: PluginCode) -> str:
    """A package keeps its name, so that it can import itself, unless that would hide a library."""
    is_package = code.main_file != code.path
    if is_package and code.name.isidentifier() and importlib.util.find_spec(code.name) is None:
        return code.name
    return "meanwhile_plugin_" + re.sub(r"\W", "_", code.name)


def describe_failure(error: BaseException, code: PluginCode) -> str:
    """The last of the plugin's own lines that ran, and what went wrong there."""
    if isinstance(error, SyntaxError) and error.filename in code.files:
        fault = f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
        lines = code.files[error.filename].splitlines()[(error.lineno or 1) - 1 :]
        if "outside function" in error.msg and lines and ".run(" in lines[0]:
            fault += ". Remove that line: in a plugin, the app runs the assistant."
        return fault
    own = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in code.files]
    place = f"{own[-1].filename}, line {own[-1].lineno}" if own else code.path
    advice = ""
    if isinstance(error, ModuleNotFoundError) and error.name:
        if Path(code.path).with_name(f"{error.name}.py").exists():
            advice = ". To use several files, put them in a folder with an __init__.py."
        else:
            advice = (
                ". Name its package at the top of the plugin, in three lines: "
                '`# /// script`, `# dependencies = ["NAME"]` and `# ///`.'
            )
    return f"{place}: {error_text(error)}{advice}"
