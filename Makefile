# Each target sets up what it needs, in .venv. Options go to `riskbook build`:
#     make book OPTIONS="--profile smoke"
PYTHON ?= python3
BIN := .venv/bin

.PHONY: book test lint lab clean

book: .venv/book.installed
	$(BIN)/riskbook build $(OPTIONS)

test: .venv/dev.installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup $(OPTIONS)

lint: .venv/dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: .venv/lab.installed
	$(BIN)/jupyter lab notebooks

clean:
	rm -rf _build

# uv installs several times faster than pip. Without compiled bytecode, Keras's first import doubles.
.venv/%.installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --editable ".[$*]"
	touch $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
