PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup tools demo test up down lint docs benchmarks requirements

setup: .venv/.installed

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --requirement requirements.txt --editable .
	touch $@

# Other people's tools that check our output. They pin old libraries, so they live apart.
tools: .venv-tools/.installed

.venv-tools/.installed: tests/requirements-tools.txt | setup
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-tools
	$(BIN)/uv pip install --quiet --python .venv-tools/bin/python --requirement tests/requirements-tools.txt
	touch $@

demo: setup
	$(BIN)/groundswell demo --lake demo-lake

# Each worker gets one thread for its libraries, or they would fight over the cores.
test: setup tools
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(PYTEST_ARGS)

up: setup
	$(BIN)/python -m infra up

down: setup
	$(BIN)/python -m infra down

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: setup
	$(BIN)/python -m groundswell.app.reference docs

benchmarks: setup tools
	$(BIN)/python benchmarks/run_all.py

requirements: setup
	$(BIN)/uv pip compile --quiet --all-extras --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make requirements" --output-file requirements.txt pyproject.toml
