"""Who must decide a review, and by when. Pure: text and values in, terms out."""

from reviews.policy.judging import Terms, judge, strictest
from reviews.policy.parsing import DEFAULT_QUEUE, PRIORITIES, Rules, parse

__all__ = ["DEFAULT_QUEUE", "PRIORITIES", "Rules", "Terms", "judge", "parse", "strictest"]
