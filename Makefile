VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
VENV ?= .venv
INTERPRETER = $(VENV)/bin/python$(VERSION)
PIP = $(VENV)/bin/pip install --quiet --no-compile --constraint constraints.txt
INSTALL = $(PIP) --editable
# Installing compiles nothing, since few modules are ever imported. Those keep their bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint

demo: $(VENV)/.train
	$(VENV)/bin/gemsql demo

test: $(VENV)/.test
	$(VENV)/bin/pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/.test $(VENV)/.lint
	$(VENV)/lint/bin/ruff check .
	$(VENV)/lint/bin/ruff format --check .
	PYTHONPATH=src $(VENV)/lint/bin/lint-imports --no-cache
	$(VENV)/lint/bin/mypy --python-executable $(VENV)/bin/python

$(INTERPRETER):
	@$(PYTHON) -c 'import sys; sys.exit(not sys.version.startswith("$(VERSION)."))' 2>/dev/null || { \
		echo "gemsql needs Python $(VERSION), the newest that onnxruntime is built for, and '$(PYTHON)' is missing or another version."; \
		echo "Get it with 'uv python install $(VERSION)', 'pyenv install $(VERSION)', 'brew install python@$(VERSION)' or from python.org."; \
		echo "If it has another name here, give that: make PYTHON=/path/to/python"; \
		exit 1; } >&2
	@test ! -f $(VENV)/pyvenv.cfg || { echo "$(VENV) was made by another Python. Delete it, and run make again." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.train: pyproject.toml constraints.txt | $(INTERPRETER)
	$(INSTALL) ".[train]"
	touch $@

# dbt comes without its experimental parser, which downloads a binary while it installs, and which no test runs.
$(VENV)/.test: pyproject.toml constraints.txt | $(INTERPRETER)
	$(INSTALL) ".[train,paper,spark,dev]"
	$(PIP) --no-deps dbt-core dbt-duckdb
	$(INTERPRETER) -c 'from importlib.metadata import requires as r; print(*r("dbt-core"), *r("dbt-duckdb"), sep="\n")' \
		| grep -v '^dbt-core' >$(VENV)/dbt.txt
	$(PIP) --no-warn-conflicts --requirement $(VENV)/dbt.txt
	touch $@ $(VENV)/.train

# mypy and dbt need different versions of pathspec, so the linters have an environment of their own.
$(VENV)/.lint: constraints.txt | $(INTERPRETER)
	$(INTERPRETER) -m venv $(VENV)/lint
	$(VENV)/lint/bin/pip install --quiet --constraint constraints.txt import-linter mypy ruff
	touch $@
