PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint reference

demo: .venv/.demo
	$(BIN)/sortal demo

test: .venv/.test
	$(BIN)/pytest -q

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# docs/commands.md is made from the commands' own help.
reference: .venv/.demo
	$(BIN)/python docs/reference.py > docs/commands.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: EXTRAS :=
.venv/.test: EXTRAS := [test]
.venv/.lint: EXTRAS := [test,lint]
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(EXTRAS)'
	touch $@
