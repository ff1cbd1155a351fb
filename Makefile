# Each target makes .venv and installs what it needs, again whenever pyproject.toml changes.
# To choose the interpreter: make test PYTHON=python3.13

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lab check docs bench notebooks check-install

# The three demo tests: one passes, one breaks per_run, one breaks total.
demo: .venv/has-core
	$(BIN)/readbudget demo

test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal

# The tour, in JupyterLab.
lab: .venv/has-lab .venv/has-docs
	$(BIN)/jupyter lab notebooks

check: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The site, in docs/_build/html. Every notebook is run, and a warning is an error.
docs: .venv/has-docs
	rm -rf docs/_build
	$(BIN)/sphinx-build --quiet --fail-on-warning --keep-going --conf-dir docs --doctree-dir docs/_build/doctrees . docs/_build/html
	@echo "Open docs/_build/html/index.html"

bench: .venv/has-dev
	$(BIN)/python tests/benchmarks/run.py

# Run the notebooks and save their outputs. `make test` fails when the saved ones are out of date.
notebooks: .venv/has-dev
	READBUDGET_REFRESH_NOTEBOOKS=1 $(BIN)/pytest tests/notebooks/test_tour.py

# Install from a wheel and from a git URL into new environments, and use each. It takes a few minutes.
check-install: .venv/has-dev
	$(BIN)/pytest tests/install/fresh_environments.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.$(if $(filter core,$*),,[$*])'
	@touch $@
