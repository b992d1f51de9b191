PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
S3_VENV := .venv-s3
SERVING_VENV := .venv-serving
SERVING_IMAGE := examples/serving/compose.yaml
SERVING_VERSION = $(shell sed -n 's|.*image: tensorflow/serving:||p' $(SERVING_IMAGE))
SERVING_PACKAGES = $(shell $(SERVING_VENV)/bin/python -c "import site; print(site.getsitepackages()[0])")
COHORTS := tcga msk_impact msk_met pcawg exomes

.PHONY: demo test browser compiler test-s3 test-serving model docs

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

compiler:
ifdef CI
	command -v $(CXX) || (apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y g++)
endif

# Every family's export through TF Serving's C++ loader, at the version of the pinned image. It needs Linux and g++.
test-serving: $(VENV)/installed $(SERVING_VENV)/loader
	SERVING_LOADER=$(SERVING_VENV)/loader SERVING_PACKAGES=$(SERVING_PACKAGES) SERVING_VERSION=$(SERVING_VERSION) \
		$(BIN)/pytest tests/test_serving_loader.py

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

# Only TensorFlow's headers and libraries, and TF Serving's message classes, are used.
$(SERVING_VENV)/installed: $(SERVING_IMAGE)
	$(PYTHON) -m venv --clear $(SERVING_VENV)
	$(SERVING_VENV)/bin/python -m pip install --quiet --no-deps --no-compile \
		tensorflow==$(SERVING_VERSION) tensorflow-serving-api==$(SERVING_VERSION)
	touch $@

# The kernels register themselves when libtensorflow_cc loads, so the linker must keep it.
$(SERVING_VENV)/loader: tests/serving_loader.cc $(SERVING_VENV)/installed | compiler
	$(CXX) -std=c++17 -DNDEBUG $< -o $@ -isystem $(SERVING_PACKAGES)/tensorflow/include \
		-L$(SERVING_PACKAGES)/tensorflow -Wl,-rpath,$(SERVING_PACKAGES)/tensorflow,--no-as-needed \
		-l:libtensorflow_cc.so.2 -l:libtensorflow_framework.so.2
