"""What a function's docstring says about its parameters, in Google, Sphinx or NumPy style."""

import contextlib
import inspect

from docstring_parser import google, numpydoc, rest

_HEADINGS = ("Args", "Arguments", "Parameters", "Params", "Keyword Args", "Keyword Arguments")
# Only these sections, so that a loosely written "Raises:" does not spoil the rest.
_GOOGLE = google.GoogleParser(
    [google.Section(heading, "param", google.SectionType.MULTIPLE) for heading in _HEADINGS]
)


def parameter_descriptions(function: object) -> dict[str, str]:
    described = {}
    for parse in (rest.parse, numpydoc.parse, _GOOGLE.parse):
        with contextlib.suppress(Exception):  # a docstring is free text, and never stops a tool
            for each in parse(inspect.getdoc(function) or "").params:
                for name in each.arg_name.split(","):  # NumPy's "x, y : int"
                    described[name.strip()] = " ".join((each.description or "").split())
    return described
