# A student of bart-large-cnn and starter, as docs/small-data.md tells it: make distillation

BIN ?= .venv/bin
CORPORA ?= data
DOCUMENTS ?= 300
MINUTES ?= 2
NCLS := $(BIN)/ncls
OUT := runs/distillation
# Short and greedy, because the references are headlines and the teacher is slow.
BART := $(NCLS) decode -m facebook/bart-large-cnn --beam 1 --min-length 8 --max-length 40 --precision int8

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:

$(OUT)/scores.jsonl: $(OUT)/teacher.jsonl $(OUT)/student.jsonl $(OUT)/starter.jsonl
	$(NCLS) score $^ > $@

$(OUT)/train.jsonl $(OUT)/test.jsonl: $(OUT)/%.jsonl:
	@mkdir -p $(@D)
	$(BIN)/python -m recipes.starter.held_out '$(CORPORA)' data/arxiv lctt-en-zh $* \
	  | $(NCLS) sample -n $(DOCUMENTS) > $@

$(OUT)/%-english.jsonl: $(OUT)/%.jsonl
	$(BART) $< | $(NCLS) lexrank --method lead -n 1 > $@

# The teacher's output takes the place of the people's target, which the student never sees.
$(OUT)/labelled.jsonl: $(OUT)/train-english.jsonl
	$(NCLS) translate -m starter --to target $< | $(NCLS) check --field target --drop > $@

$(OUT)/student.jsonl: $(OUT)/labelled.jsonl $(OUT)/test.jsonl
	$(NCLS) train --init starter --minutes $(MINUTES) --out $(OUT)/student --overwrite $< > $(OUT)/student.log
	$(NCLS) decode -m $(OUT)/student $(OUT)/test.jsonl > $@

$(OUT)/teacher.jsonl: $(OUT)/test-english.jsonl
	$(NCLS) translate -m starter $< > $@

$(OUT)/starter.jsonl: $(OUT)/test.jsonl
	$(NCLS) decode -m starter $< > $@
