# Tuned reranking of starter's output, against its first-best: make reranking
# Weights are fitted on the validation split, and scores are from the test split.

BIN ?= .venv/bin
DATA ?= data/arxiv
OUT ?= runs/reranking
NBEST ?= 16
NCLS := $(BIN)/ncls

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:

DIRECTIONS := en2zh zh2en
JOBS := $(foreach job,summaries translations,$(addprefix $(OUT)/$(job)/,$(DIRECTIONS)))

.PHONY: all
all: $(addsuffix /scores.jsonl,$(JOBS))
	cat $^

$(OUT)/summaries/%: WRITE := decode -m starter
$(OUT)/summaries/%: METRIC := --metric rouge
# The titles are what is translated.
$(OUT)/translations/%: WRITE := translate -m starter --field document
$(OUT)/translations/%: METRIC := --metric bleu --lowercase
$(OUT)/translations/%: REVERSE := --reverse starter

$(OUT)/summaries/%.jsonl.gz: $(DATA)/%.jsonl
	@mkdir -p $(@D)
	gzip -1 < $< > $@

$(OUT)/translations/%.jsonl.gz: $(DATA)/%.jsonl
	@mkdir -p $(@D)
	$(NCLS) import --format jsonl --map abstract=document --map document=summary $< | gzip -1 > $@

%/beam-4.jsonl: %/test.jsonl.gz
	$(NCLS) $(WRITE) --beam 4 $< > $@

%.nbest.jsonl: %.jsonl.gz
	$(NCLS) $(WRITE) --nbest $(NBEST) $< > $@

%/reranker.safetensors: %/valid.nbest.jsonl %/train.jsonl.gz
	$(NCLS) rerank --tune $(METRIC) $(REVERSE) --train $*/train.jsonl.gz --reranker $@ $< \
	  > $*/tuning.jsonl

%/tuned.jsonl: %/test.nbest.jsonl %/reranker.safetensors
	$(NCLS) rerank --reranker $*/reranker.safetensors $< > $@

%/consensus.jsonl: %/test.nbest.jsonl
	$(NCLS) rerank --weight consensus_chrf=1 $< > $@

%/oracle.jsonl: %/test.nbest.jsonl
	$(NCLS) rerank --oracle $(METRIC) $< > $@

%/scores.jsonl: %/test.nbest.jsonl %/beam-4.jsonl %/consensus.jsonl %/tuned.jsonl %/oracle.jsonl
	$(NCLS) score $(METRIC) $^ > $@
	$(NCLS) score $(METRIC) $*/beam-4.jsonl $*/tuned.jsonl >> $@
