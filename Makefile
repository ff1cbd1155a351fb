# Each target makes .venv and installs what it needs, again whenever pyproject.toml changes.
# To use another interpreter, in an environment of its own: make test PYTHON=python3.13 VENV=../venv313

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-quick test-seeds test-browsers lab check docs bench notebooks check-install

# The three demo tests: one passes, one breaks per_run, one breaks total.
demo: $(VENV)/has-core
	$(BIN)/readbudget demo

test: $(VENV)/has-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal

# The core, in under half a minute: no browser or kernel, and no long property test.
QUICK := budgets harness interpreter live patterns report engine/test_attempts.py engine/test_reactivity.py \
  plain/test_counts.py plain/test_calls.py plain/test_paths.py

test-quick: $(VENV)/has-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal $(addprefix tests/,$(QUICK))

# The whole suite, with new examples for the property tests, and five times as many.
# To repeat a run, give its seed: make test-seeds SEED=123
SEED ?= $(shell date +%s)

test-seeds:
	READBUDGET_SEED=$(SEED) $(MAKE) test

# `make test` drives JupyterLab in Chromium. This drives Notebook 7, and then Firefox.
test-browsers: $(VENV)/has-dev
	READBUDGET_FRONTEND=notebook $(BIN)/pytest tests/ipy -m jupyter
	READBUDGET_BROWSER=firefox $(BIN)/pytest tests/ipy -m jupyter

# The tour, in JupyterLab. Its root is the whole project, so that the tour's links to the manual open.
lab: $(VENV)/has-lab $(VENV)/has-docs
	$(BIN)/jupyter lab --ServerApp.root_dir=. --LabApp.default_url=/lab/tree/notebooks

check: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The site, in docs/_build/html. Every notebook is run, and a warning is an error.
docs: $(VENV)/has-docs
	rm -rf docs/_build
	$(BIN)/sphinx-build --quiet --fail-on-warning --keep-going --conf-dir docs --doctree-dir docs/_build/doctrees . docs/_build/html
	@echo "Open docs/_build/html/index.html"

bench: $(VENV)/has-dev
	$(BIN)/python tests/benchmarks/run.py

# Run the notebooks and save their outputs. `make test` fails when the saved ones are out of date.
notebooks: $(VENV)/has-dev
	READBUDGET_REFRESH_NOTEBOOKS=1 $(BIN)/pytest tests/notebooks/test_tour.py

# Install from a wheel and from a git URL into new environments, and use each. It takes a few minutes.
check-install: $(VENV)/has-dev
	$(BIN)/pytest tests/install/fresh_environments.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.$(if $(filter core,$*),,[$*])'
	@touch $@
