VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: demo test lint

demo: .venv/installed
	.venv/bin/snakemake --cores 1 all

test: .venv/installed
	.venv/bin/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

.venv/installed: requirements.txt pyproject.toml .python-version
	@$(PYTHON) --version | grep -qF ' $(VERSION).' || { echo "aes needs Python $(VERSION). Name it with make PYTHON=..."; exit 1; }
	.venv/bin/python --version 2>/dev/null | grep -qF ' $(VERSION).' || $(PYTHON) -m venv --clear .venv
	.venv/bin/python -m pip install --quiet --requirement requirements.txt --editable .
	touch $@
