PYTHON ?= python3
BIN := .venv/bin

.PHONY: install example run demo test lint

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# The example has a finding, for which check exits with 1.
example: install
	$(BIN)/foreshock check docs/example/head --base docs/example/base --offline; test $$? -eq 1

run: install
	$(BIN)/foreshock serve

demo: install
	$(BIN)/python -m tests.gitea.demo

test: install
	$(BIN)/pytest -q -n auto --dist loadscope

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict bot
	$(BIN)/lint-imports --no-cache
