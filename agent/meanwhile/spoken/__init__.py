"""Numbers, lengths of time and moments, as people say them.

The names in `__all__` are public. A reader takes the whole text, or raises `ValueError`.
"""

from meanwhile.spoken.durations import Duration
from meanwhile.spoken.durations import read_duration as read_duration
from meanwhile.spoken.numbers import read_number as read_number
from meanwhile.spoken.numbers import with_digits
from meanwhile.spoken.saying import in_words
from meanwhile.spoken.when import When
from meanwhile.spoken.when import read_when as read_when

__all__ = ["Duration", "When", "in_words", "with_digits"]
