"""Its archived pages are rows of `posts`, which erasing knows without any rule."""

from groundswell.sources.records.erasing import Rules

RULES = Rules()
