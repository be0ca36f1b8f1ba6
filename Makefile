PYTHON ?= python3
VENV ?= .venv
INSTALL = $(VENV)/bin/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint

demo: $(VENV)/.train
	$(VENV)/bin/gemsql demo

test: $(VENV)/.test
	$(VENV)/bin/pytest

lint: $(VENV)/.test $(VENV)/.lint
	$(VENV)/lint/bin/ruff check .
	$(VENV)/lint/bin/ruff format --check .
	$(VENV)/lint/bin/mypy --python-executable $(VENV)/bin/python

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.train: pyproject.toml constraints.txt | $(VENV)/bin/pip
	$(INSTALL) ".[train]"
	touch $@

$(VENV)/.test: pyproject.toml constraints.txt | $(VENV)/bin/pip
	$(INSTALL) ".[train,dbt,spark,dev]"
	touch $@ $(VENV)/.train

# mypy and dbt need different versions of pathspec, so the linters have an environment of their own.
$(VENV)/.lint: constraints.txt | $(VENV)/bin/pip
	$(PYTHON) -m venv $(VENV)/lint
	$(VENV)/lint/bin/pip install --quiet --constraint constraints.txt mypy ruff
	touch $@
