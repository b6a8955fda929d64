"""What the DAGs' tasks do, one module a DAG."""

from groundswell.collector import collect_seldom

# Each task has a process of its own, and imports this before anything heavy.
collect_seldom()
