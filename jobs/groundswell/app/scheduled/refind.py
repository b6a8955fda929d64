"""What the refinding DAG's task does."""

from groundswell.config import load_settings
from groundswell.crawl.expand.searches import save_results
from groundswell.errors import GroundswellError
from groundswell.lake import Lake


def save_search_results() -> str:
    """Fails if a search did, after saving the rest, so that a retry makes only that one."""
    settings = load_settings()
    if not settings.collections.searxng or not Lake.exists(settings):
        return "Nothing to save: that needs a lake and collections.searxng."
    saved = save_results(settings)
    if saved.errors:
        raise GroundswellError(saved.describe())
    return saved.describe()
