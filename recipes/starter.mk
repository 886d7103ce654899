# The bundled model and its card: make starter, make starter-scores

BIN ?= .venv/bin
DATA ?= data/arxiv
SPLIT ?= test
OUT ?= runs/starter-scores/$(SPLIT)
# Holds the corpora that docs/benchmarks.md lists.
NCLS_TEST_DATA ?= data
NCLS := $(BIN)/ncls

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: starter starter-scores

# `train` resumes, and does nothing once it has ended.
starter:
	@mkdir -p runs
	for stage in starter-1 starter-2; do \
	  $(NCLS) train --config recipes/$$stage.toml --out runs/$$stage >> runs/$$stage.log; \
	done
	cp runs/starter-2/{config.json,model.safetensors,vocab.jsonl} ncls_cli/starter/

MODEL := $(wildcard ncls_cli/starter/*)
OTHER_DOMAINS := $(notdir $(wildcard $(NCLS_TEST_DATA)/lctt-en-zh.jsonl.xz \
  $(NCLS_TEST_DATA)/chinaxiv-zh-en.jsonl.xz))
CORPORA := en2zh zh2en $(OTHER_DOMAINS:.jsonl.xz=)

starter-scores: $(CORPORA:%=$(OUT)/%/summaries.jsonl) $(CORPORA:%=$(OUT)/%/translations.jsonl)
	@cat $^

$(OUT)/%/records.jsonl: $(DATA)/%/$(SPLIT).jsonl
	@mkdir -p $(@D)
	cp $< $@

$(OUT)/%/records.jsonl: $(NCLS_TEST_DATA)/%.jsonl.xz
	@mkdir -p $(@D)
	xz -dc $< | grep -E '"split": ?"$(SPLIT)"' > $@

%/starter.jsonl: %/records.jsonl $(MODEL)
	$(NCLS) decode -m starter --beam 4 < $< > $@

$(OUT)/%/constant.jsonl: $(DATA)/%/$(SPLIT).jsonl
	@mkdir -p $(@D)
	$(BIN)/python -m recipes.baselines $(DATA) $* $(SPLIT) constant > $@

$(OUT)/%/first-sentence.jsonl: $(DATA)/%/$(SPLIT).jsonl
	@mkdir -p $(@D)
	$(BIN)/python -m recipes.baselines $(DATA) $* $(SPLIT) first-sentence > $@

$(foreach each,en2zh zh2en,$(OUT)/$(each)/summaries.jsonl): \
    %/summaries.jsonl: %/starter.jsonl %/first-sentence.jsonl %/constant.jsonl
	$(NCLS) score $^ > $@

%/summaries.jsonl: %/starter.jsonl
	$(NCLS) score $^ > $@

%/titles.jsonl: %/records.jsonl $(MODEL)
	$(NCLS) decode -m starter --beam 4 --task mt --field summary < $< > $@

%/translations.jsonl: %/titles.jsonl
	$(NCLS) score --metric bleu --metric chrf --lowercase $< > $@
