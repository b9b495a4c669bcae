# The front door. Each target sets up the environment if needed: see docs/reproducing.md.

PYTHON ?= python3
PROFILE ?= quick
NOTEBOOKS ?=
MIRROR ?=
PARTS ?= baseline features batches tagged
GIVEN_PROFILE := $(if $(filter-out file,$(origin PROFILE)),--profile $(PROFILE))

# An activated conda environment is used, except `base`, which most shells activate unasked.
ifneq ($(and $(CONDA_PREFIX),$(filter-out base,$(CONDA_DEFAULT_ENV))),)
ENVIRONMENT := $(CONDA_PREFIX)
else
ENVIRONMENT := .venv
endif
BIN := $(ENVIRONMENT)/bin

# Named by content, not dated: another checkout or other dependencies mean a new installation.
INSTALLED := $(ENVIRONMENT)/.vtlib-$(firstword $(shell (pwd; cat pyproject.toml constraints.txt) | cksum))

.PHONY: help setup data reproduce paper publish verify lab test test-all lint bench

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

setup: ## install the project, into .venv or the activated conda environment
	@test -e "$(INSTALLED)" || { \
	    { test -x "$(BIN)/pip" || $(PYTHON) -m venv "$(ENVIRONMENT)"; } && \
	    "$(BIN)/python" -m pip install --constraint constraints.txt --editable ".[dev]" && \
	    rm -f "$(ENVIRONMENT)"/.vtlib-* && touch "$(INSTALLED)"; }

data: setup ## fetch the real corpora [MIRROR=folder]
	"$(BIN)/vtlib" data $(if $(MIRROR),--mirror "$(MIRROR)")

reproduce: setup ## run the notebooks and build the paper [PROFILE=quick] [NOTEBOOKS="00 02"]
	"$(BIN)/vtlib" reproduce --profile $(PROFILE) $(NOTEBOOKS)

paper: setup ## build the paper from the published results, or from a run [PROFILE=...]
	"$(BIN)/vtlib" paper $(GIVEN_PROFILE)

publish: setup ## copy the full run into the repository [PROFILE=quick] [NOTEBOOKS=...]
	"$(BIN)/vtlib" publish $(GIVEN_PROFILE) $(NOTEBOOKS)

verify: setup ## check the published results, and compare your run with them [PROFILE=...]
	"$(BIN)/vtlib" verify $(GIVEN_PROFILE)

lab: setup ## open the notebooks in JupyterLab
	"$(BIN)/jupyter-lab" notebooks

test: setup ## run the quick tests
	"$(BIN)/pytest" --numprocesses 2 --dist loadfile -m "not slow"

test-all: test ## also run the slow tests: notebooks, installations, browsers
	"$(BIN)/pytest" --numprocesses 2 --dist loadfile -m slow

lint: setup ## check style, types and the layers of imports
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: setup ## time the code [PARTS="baseline features batches tagged"]
	for part in $(PARTS); do "$(BIN)/python" tests/benchmarks/$$part.py || exit; done
