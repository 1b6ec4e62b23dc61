PYTHON ?= $(shell python3.11 -c "" 2>/dev/null && echo python3.11 || echo python3)
# TORCH=cpu takes torch's CPU build from PyTorch's own index, without the CUDA libraries. It counts on the first install.
TORCH ?=
# The tested versions are those of Linux on x86-64. Elsewhere, or with CONSTRAINTS=, the newest that fit are taken.
CONSTRAINTS ?= $(if $(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m)),constraints.txt)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

PYTEST = pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

.PHONY: release test test-quick coverage setup setup-all constraints

release: setup
	dvc repro

# The tests start the command hundreds of times, so its byte code is written also where Python would keep none.
test: setup-all
	ruff check .
	ruff format --check .
	lint-imports
	mypy
	python -m compileall -q curation
	$(PYTEST) --durations 15

# The tests of scoring and tables that tests/quick.txt lists. They need no torch and no model.
test-quick: .venv/installed-test
	@sh scripts/install_system.sh
	HF_HUB_OFFLINE=1 $(PYTEST) -m 'not slow and not built' @tests/quick.txt

coverage: setup-all
	coverage erase
	coverage run -m $(PYTEST); passed=$$?; coverage combine --quiet && coverage report && exit $$passed

setup: .venv/installed-build
	@sh scripts/install_system.sh

setup-all: .venv/installed-generate,ray,dev
	@sh scripts/install_system.sh

# Adds and drops pins as pyproject.toml changes, and keeps the others. UPGRADE=--upgrade raises them all.
constraints: | .venv/bin/uv
	uv pip compile --quiet pyproject.toml --all-extras --python-version 3.11 --python-platform x86_64-manylinux_2_28 $(UPGRADE) \
		--no-annotate --custom-compile-command 'make constraints' --output-file constraints.txt

# The file's name ends in the extras to install. Byte code saves 20 s on every start of a speech worker.
.venv/installed-%: pyproject.toml $(CONSTRAINTS) | .venv/bin/uv
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv/bin/python --editable '.[$*]' \
		$(if $(CONSTRAINTS),--constraints $(CONSTRAINTS)) $(if $(TORCH),--torch-backend $(TORCH))
	touch $@

# uv installs the speech stack in about a minute.
.venv/bin/uv:
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv
