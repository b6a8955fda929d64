"""Gives each post its tags: a source's own, hashtags, entities and words."""

from groundswell.text.tags.folding import fold
from groundswell.text.tags.tagger import Tagged, columns_needed, spellings, tag_posts

__all__ = ["Tagged", "columns_needed", "fold", "spellings", "tag_posts"]
