PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
S3_VENV := .venv-s3
COHORTS := tcga msk_impact msk_met pcawg exomes

.PHONY: demo test browser test-s3 model docs

demo: $(VENV)/installed
	$(BIN)/python -m tfcancer.train
	$(BIN)/tfcancer predict examples/tumour

test: $(VENV)/installed browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

# CI must open the reports in a browser. Elsewhere that test is skipped if there is none.
browser:
ifdef CI
	command -v chromium || (apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y chromium)
endif

# tensorflow-io needs an older TensorFlow, and so an environment of its own.
test-s3: $(S3_VENV)/installed
	$(S3_VENV)/bin/pytest tests/test_object_storage.py

# Rebuild the shipped model as the next version: make model DATA=path/to/cohorts
# Their patients' names are public, so the record of them is keyed for anyone to use.
model: $(VENV)/installed
	TFCANCER_KEY=public $(BIN)/tfcancer train $(addprefix $(DATA)/,$(COHORTS)) --preset shipped --test-folds 0,1 --out saved_models/pancancer

docs: $(VENV)/installed
	$(BIN)/python scripts/write_reference.py docs/reference.md

$(VENV)/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev,trees]"
	touch $@

$(S3_VENV)/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(S3_VENV)
	$(S3_VENV)/bin/python -m pip install --quiet --editable ".[s3]" pytest hypothesis "moto[server]"
	touch $@
