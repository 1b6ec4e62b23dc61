PYTHON ?= $(shell python3.11 -c "" 2>/dev/null && echo python3.11 || echo python3)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: release test setup

release: setup
	dvc repro

test: setup
	ruff check .
	ruff format --check .
	lint-imports
	mypy
	pytest --numprocesses 2 --dist loadgroup --durations 15

setup: .venv/installed
	@sh scripts/install_system.sh

# uv installs the speech stack in about a minute. Byte code saves 20 s on every start of a speech worker.
.venv/installed: pyproject.toml
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv/bin/python --editable '.[generate,ray,dev]'
	touch $@
