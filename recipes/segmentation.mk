# The study of Cettolo and Federico 2006 for one language pair: make segmentation
# For a model of your own, put train.jsonl, valid.jsonl and test.jsonl in a folder, and run:
#   make -f recipes/segmentation.mk OUT=FOLDER MODEL=... LANGUAGES='--source-lang ...'

BIN ?= .venv/bin
OUT ?= runs/segmentation/$(PAIR)
NBEST ?= 8
NCLS := $(BIN)/ncls

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := $(OUT)/table.md

SETTINGS := given strong-punct $(addprefix fixed.,10 20 31 40 50 60 70) \
  $(addprefix punct-len.,20 30 50 70) $(addprefix punct-max.,40 50 60)

ifeq ($(PAIR),zh2en)
MODEL := starter
REVERSE := starter
DOCUMENTS ?= 200

$(OUT)/valid.jsonl $(OUT)/test.jsonl: $(OUT)/%.jsonl: data/arxiv/zh2en/%-abstracts.jsonl
	@mkdir -p $(@D)
	$(NCLS) sample -n $(DOCUMENTS) $< > $@

$(OUT)/train.jsonl: data/arxiv/zh2en/sentences.jsonl
	@mkdir -p $(@D)
	$(NCLS) sample -n 70000 $< > $@
endif

ifeq ($(PAIR),en2de)
MODEL := google-t5/t5-small
LANGUAGES := --source-lang en --target-lang de
SEARCH := --batch-size 8
DOCUMENTS ?= 12
NCLS_TEST_DATA ?= data

$(OUT)/test.jsonl: $(NCLS_TEST_DATA)/ntrex.jsonl.xz
	@mkdir -p $(@D)
	$(NCLS) import --format jsonl --map document=en --map target=de $< \
	  | $(NCLS) sample -n $(DOCUMENTS) --rest $(OUT)/not-test.jsonl > $@

$(OUT)/valid.jsonl: $(OUT)/test.jsonl
	$(NCLS) sample -n 25 --rest $(OUT)/not-valid.jsonl $(OUT)/not-test.jsonl > $@

$(OUT)/train.jsonl: $(OUT)/valid.jsonl
	$(NCLS) split-pairs $(OUT)/not-valid.jsonl > $@
endif

TRANSLATE = $(NCLS) translate --unconstrained -m $(MODEL) $(LANGUAGES) $(SEARCH) --nbest $(NBEST) --cost \
  --cache $(OUT)/cache.db
SCORE = $(NCLS) score --realign --metric bleu --metric nist --lowercase

$(OUT)/valid.nbest.jsonl: $(OUT)/valid.jsonl
	$(TRANSLATE) $< > $@

$(OUT)/reranker.safetensors: $(OUT)/valid.nbest.jsonl $(OUT)/train.jsonl
	$(NCLS) rerank --tune --metric bleu --lowercase $(LANGUAGES) $(addprefix --reverse ,$(REVERSE)) \
	  --train $(OUT)/train.jsonl --reranker $@ $< > $(OUT)/tuning.jsonl

$(OUT)/%/segments.jsonl: $(OUT)/test.jsonl
	@mkdir -p $(@D)
	$(NCLS) segment --criterion $(subst ., --len ,$*) $< > $@

$(OUT)/%/first.jsonl: $(OUT)/%/segments.jsonl
	$(TRANSLATE) $< > $@

$(OUT)/%/rescored.jsonl: $(OUT)/%/first.jsonl $(OUT)/reranker.safetensors
	$(NCLS) rerank --reranker $(OUT)/reranker.safetensors $< > $@

$(OUT)/segments.jsonl: $(SETTINGS:%=$(OUT)/%/segments.jsonl)
	$(NCLS) stats --field output $^ > $@

# Each setting is tested against the first.
$(OUT)/first.jsonl $(OUT)/rescored.jsonl: $(OUT)/%.jsonl: $(SETTINGS:%=$(OUT)/%/rescored.jsonl)
	$(SCORE) $(SETTINGS:%=$(OUT)/%/$*.jsonl) > $@

$(OUT)/table.md: $(OUT)/segments.jsonl $(OUT)/first.jsonl $(OUT)/rescored.jsonl
	$(BIN)/python -m recipes.segmentation $(OUT)/cost.svg $^ > $@
	cat $@
