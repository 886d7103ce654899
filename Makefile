PYTHON ?= python3
VENV ?= .venv
# Holds the corpora that docs/starter.md lists.
STARTER_DATA ?= data
# A clone or an archive of https://github.com/qhduan/cn-chat-arxiv
ARXIV ?= $(firstword $(wildcard $(STARTER_DATA)/cn-chat-arxiv*) data/cn-chat-arxiv)

BIN := $(VENV)/bin
NCLS := $(BIN)/ncls
READY := $(VENV)/.ready
IN_PARALLEL := --numprocesses auto --maxprocesses 8 --dist worksteal
PEERS := $(VENV)/.peers
DATA := data/arxiv
# The recipe writes this file last.
RECORDS := $(DATA)/zh2en/test.jsonl

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
TABLES := table1 table2 table3 table4 table5 table6 reproduce
.PHONY: demo test test-soak test-tables test-wheel test-pretrained check format docs install arxiv $(TABLES)
.PHONY: hints starter starter-scores starter-adaptation starter-ablation distillation keep-rates
.PHONY: segmentation reranking bench bench-text bench-round-trip bench-alignment bench-scale
.PHONY: bench-documents bench-digest bench-limits bench-metrics test-kernels test-arm gpu-check transcripts test-install test-servers
.PHONY: test-browser bench-serve

demo: $(READY)
	@$(BIN)/python examples/demo.py

# Many tests start a process, and none should have to compile the package again.
test: $(READY)
	@$(BIN)/python -m compileall -q ncls_cli
	$(BIN)/python -m pytest -q $(IN_PARALLEL)

test-soak: $(READY)
	$(BIN)/python -m pytest -q $(IN_PARALLEL) -m soak

test-browser: $(READY)
	$(BIN)/python -m pytest -q -m browser

test-tables: $(READY)
	$(BIN)/python -m pytest -q $(IN_PARALLEL) -m tables

test-kernels: $(READY)
	bash tests/sanitize.sh $(BIN)/python

test-arm: $(READY)
	bash tests/arm.sh $(BIN)/python

test-wheel:
	bash tests/install.sh $(PYTHON) wheel

test-install:
	EXTRAS='serve ocr parquet tensorboard' bash tests/install.sh $(PYTHON) wheel archive git

test-pretrained: $(READY)
	NCLS_TEST_DOWNLOADS=1 $(BIN)/python -m pytest -q -rs tests/test_real_checkpoints.py \
	  tests/test_chat.py::test_smollm_writes_as_transformers_at_any_batch_size -k '$(ONLY)'

CONDA ?= $(firstword $(shell command -v micromamba mamba conda) micromamba)
SERVERS := $(VENV)/servers

test-servers: $(READY) $(SERVERS)/ollama/.ready $(SERVERS)/llama.cpp/.ready
	NCLS_TEST_DOWNLOADS=1 NCLS_TEST_SERVERS=$(SERVERS) $(BIN)/python -m pytest -q \
	  tests/test_real_servers.py

$(SERVERS)/%/.ready:
	$(CONDA) create --yes --quiet --prefix $(abspath $(@D)) --override-channels \
	  --channel conda-forge '$*=*=cpu*'
	@touch $@

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(READY)
	$(BIN)/python -m recipes.command_reference > docs/commands.md

transcripts: $(READY)
	$(BIN)/python -m recipes.transcripts $(PAGES)

install: $(READY)

$(READY): pyproject.toml constraints.txt setup.py $(wildcard ncls_cli/*/*/c/*)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

arxiv: $(RECORDS)

$(RECORDS): | $(READY)
	$(BIN)/python -m recipes.arxiv '$(ARXIV)' $(DATA)

# Zhu et al. 2019: see docs/results.md.
PROFILE ?= arxiv
RULES = -f recipes/tables/rules.mk PROFILE=$(PROFILE) PYTHON=$(BIN)/python NCLS=$(NCLS)
# Names every missing corpus before anything trains. It is a variable, so that `make -n` skips it.
CHECK_CORPORA = $(MAKE) -n -k CHECK=1 $(RULES) $@ 2>&1 > /dev/null | sed '/\*\*\* \[/d' >&2

$(TABLES): $(READY) $(if $(filter arxiv,$(PROFILE)),$(RECORDS))
	@$(CHECK_CORPORA)
	@$(MAKE) --no-print-directory $(RULES) $@

hints: $(PEERS) # for wordfreq
hints starter starter-scores starter-adaptation starter-ablation: $(RECORDS) $(READY)
	$(MAKE) -f recipes/starter/rules.mk BIN=$(BIN) CORPORA='$(STARTER_DATA)' $@

distillation: $(READY)
	$(MAKE) -f recipes/distillation.mk BIN=$(BIN) CORPORA='$(STARTER_DATA)'

reranking: $(RECORDS) $(READY)
	$(MAKE) -f recipes/reranking.mk BIN=$(BIN)

# For the rest, NCLS_TEST_DATA names a folder with the corpora that docs/benchmarks.md lists.

keep-rates: $(RECORDS) $(READY)
	for direction in en2zh zh2en; do \
	  $(NCLS) import --format jsonl --map reference=target $(DATA)/$$direction/test.jsonl \
	    | $(NCLS) rtt-filter --source-lang $${direction%2*} --forward starter --backward starter \
	        > /dev/null; \
	done
	$(NCLS) sample -n 200 "$${NCLS_TEST_DATA:-data}/cnndm-1000.jsonl.xz" \
	  | $(NCLS) rtt-filter --source-lang en --target-lang de --beam 1 \
	      --forward google-t5/t5-small --backward google/flan-t5-base > /dev/null

PAIRS ?= zh2en en2de
segmentation: $(READY) $(if $(filter zh2en,$(PAIRS)),$(RECORDS))
	for pair in $(PAIRS); do $(MAKE) -f recipes/segmentation.mk BIN=$(BIN) PAIR=$$pair; done

bench-round-trip: $(READY)
	$(BIN)/python -m benchmarks.round_trip

bench-alignment: $(READY)
	$(BIN)/python -m benchmarks.alignment

bench-documents: $(READY)
	$(BIN)/python -m benchmarks.documents

bench-digest: $(READY)
	$(BIN)/python -m benchmarks.reprints
	$(BIN)/python -m benchmarks.digest

bench-limits: $(READY)
	$(BIN)/python -m benchmarks.limits

bench-serve: $(READY)
	$(BIN)/python -m benchmarks.serving

bench-scale: $(READY)
	$(BIN)/python -m benchmarks.scale

$(PEERS): $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	@touch $@

bench: $(PEERS)
	$(BIN)/python -m benchmarks.speed $(PARTS)

# It installs nothing, so that it needs no network. Without .venv, it takes PYTHON as it is.
gpu-check:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) -m benchmarks.gpu_check $(if $(DEVICE),--device $(DEVICE))

bench-metrics: $(PEERS)
	$(BIN)/python -m benchmarks.learned_metrics $(PARTS)

bench-text: $(PEERS)
	$(BIN)/python -m benchmarks.text
