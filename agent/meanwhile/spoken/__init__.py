"""Numbers, lengths of time and moments, as people say them. The names here are public."""

from meanwhile.spoken.durations import Duration
from meanwhile.spoken.numbers import with_digits
from meanwhile.spoken.saying import in_words
from meanwhile.spoken.when import When

__all__ = ["Duration", "When", "in_words", "with_digits"]
