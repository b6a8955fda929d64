"""What the crawl DAG's tasks do. Each imports only its own half of the crawler."""

from groundswell.config import load_settings


def poll(source: str) -> None:
    from groundswell.crawl.polling import crawl_or_raise

    crawl_or_raise(load_settings(), source)


def expand_collections() -> str:
    from groundswell.crawl.expand import expand

    return expand(load_settings()).describe()
