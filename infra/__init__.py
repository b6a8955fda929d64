"""PostgreSQL, Airflow and a Spark cluster as processes of this machine. See docs/airflow.md."""
