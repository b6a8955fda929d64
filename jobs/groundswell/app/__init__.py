"""The ways in: the command, the Python API, the DAGs' steps and the demo."""
