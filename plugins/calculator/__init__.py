"""Arithmetic and units, in symbols or in the words that people say."""

from meanwhile import Tools

from . import arithmetic, units

tools = Tools([*arithmetic.tools, *units.tools])
