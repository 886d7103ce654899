# The bundled model and its card: make starter, make starter-scores

BIN ?= .venv/bin
# Holds the corpora that docs/starter.md lists.
CORPORA ?= data
SPLIT ?= test
MODEL ?= starter
OUT ?= runs/starter-scores/$(SPLIT)
NCLS := $(BIN)/ncls
# The recipes name these folders too.
ARXIV := data/arxiv
DATA := data/starter
RUNS := runs/starter

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: starter starter-scores starter-adaptation

# Training

starter: $(RUNS)/3-refinement.done
	cp $(basename $<)/{config.json,model.safetensors,vocab.jsonl} ncls_cli/starter/

# The script writes this file last.
$(DATA)/lexicon.jsonl:
	$(BIN)/python -m recipes.starter.data '$(CORPORA)' $(ARXIV) $(DATA)

# `train` resumes, so a step that lacks its .done goes on from its last checkpoint.
$(RUNS)/%.done: $(DATA)/lexicon.jsonl
	@mkdir -p $(@D)
	$(NCLS) train --config recipes/starter/$*.toml --data-cache runs/cache --out $(RUNS)/$* \
	  >> $(RUNS)/$*.log
	@touch $@

$(RUNS)/3-refinement.done: $(RUNS)/2-summarization.done

$(RUNS)/2-summarization.done: $(DATA)/zh2en/round-trip-news.jsonl \
  $(DATA)/zh2en/back-translated-news.jsonl

TRANSLATOR := $(RUNS)/1-translation
QUICKLY := --beam 1 --device cpu --precision int8

# As in Zhu et al. 2019: Chinese headlines, kept if they survive the trip to English and back.
$(DATA)/zh2en/round-trip-news.jsonl: $(TRANSLATOR).done
	$(NCLS) sample -n 16000 $(DATA)/zh2en/monolingual-news.jsonl \
	  | $(NCLS) rtt-filter --forward $(TRANSLATOR) --backward $(TRANSLATOR) $(QUICKLY) > $@

$(DATA)/zh2en/back-translated-news.jsonl: $(TRANSLATOR).done
	$(NCLS) sample -n 7000 $(DATA)/zh2en/english-news.jsonl \
	  | $(NCLS) translate -m $(TRANSLATOR) --to document $(QUICKLY) > $@

# Scores. SPLIT=valid has the WMT news pairs in place of NTREX's sentences, and no NTREX articles.

WEIGHTS := $(wildcard $(if $(filter starter,$(MODEL)),ncls_cli/starter,$(MODEL))/*.*)
SUMMARIES := arxiv-en2zh arxiv-zh2en news-en-zh lctt-en-zh chinaxiv-zh-en \
  $(if $(filter test,$(SPLIT)),articles-en2zh articles-zh2en)
TRANSLATIONS := sentences-en2zh sentences-zh2en

starter-scores: $(SUMMARIES:%=$(OUT)/%/rouge.jsonl) $(TRANSLATIONS:%=$(OUT)/%/bleu.jsonl)
	@cat $^

$(OUT)/%/records.jsonl:
	@mkdir -p $(@D)
	$(BIN)/python -m recipes.starter.held_out '$(CORPORA)' $(ARXIV) $* $(SPLIT) > $@

%/summaries.jsonl: %/records.jsonl $(WEIGHTS)
	$(NCLS) decode -m $(MODEL) $< > $@

%/translations.jsonl: %/records.jsonl $(WEIGHTS)
	$(NCLS) translate -m $(MODEL) $< > $@

%/rouge.jsonl: %/summaries.jsonl
	$(NCLS) score $< > $@

%/bleu.jsonl: %/translations.jsonl
	$(NCLS) score --metric bleu --metric chrf $< > $@

starter-adaptation: $(OUT)/lctt-en-zh/records.jsonl
	$(BIN)/python -m recipes.starter.held_out '$(CORPORA)' $(ARXIV) lctt-en-zh train \
	  | $(NCLS) train --init $(MODEL) --minutes 10 --out $(OUT)/adapted --overwrite > $(OUT)/adapted.log
	$(NCLS) decode -m $(OUT)/adapted $< | $(NCLS) score
