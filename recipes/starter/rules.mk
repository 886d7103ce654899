# The bundled model and its card: make starter, make starter-scores

BIN ?= .venv/bin
# Holds the corpora that docs/starter.md lists.
CORPORA ?= data
# cpu rebuilds the bundled weights. gpu trains a wider and deeper model from scratch.
STARTER_PROFILE ?= cpu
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
.PHONY: hints starter starter-scores starter-adaptation starter-ablation

# Training. Each stage starts from the one before, which also back-translates its news.

ifeq ($(STARTER_PROFILE),gpu)
STAGES := gpu-1
else
STAGES := cpu-1 cpu-2 cpu-3 cpu-4 cpu-5 cpu-6
endif

$(DATA)/cpu-1/%: SHARES := --share 0.09 --other-share 0.015
$(DATA)/cpu-1/%: STORIES := 3000
$(RUNS)/cpu-1.done: BUDGET := --minutes 48 --seed 11 --lexicon $(DATA)/lexicon.jsonl
$(DATA)/cpu-2/%: SHARES := --share 0.13 --other-share 0.022
$(DATA)/cpu-2/%: STORIES := 4000
$(RUNS)/cpu-2.done: BUDGET := --minutes 68 --seed 12
$(DATA)/cpu-3/%: SHARES := --share 0.4 --other-share 0.09
$(DATA)/cpu-3/%: STORIES := 9000
$(RUNS)/cpu-3.done: BUDGET := --minutes 95 --seed 13
$(DATA)/cpu-4/%: SHARES := --share 0.6 --other-share 0.45
$(DATA)/cpu-4/%: STORIES := 12000
$(RUNS)/cpu-4.done: BUDGET := --minutes 80 --seed 14 --batch-tokens 4096
$(DATA)/cpu-5/%: SHARES := --share 0.38 --other-share 0.2
$(DATA)/cpu-5/%: STORIES := 10000
$(RUNS)/cpu-5.done: BUDGET := --minutes 110 --seed 15 --batch-tokens 4096 --learning-rate 1.6e-3
$(DATA)/cpu-6/%: SHARES := --share 0.32 --other-share 0.2
$(DATA)/cpu-6/%: STORIES := 9000
$(RUNS)/cpu-6.done: BUDGET := --minutes 118 --seed 16 --batch-tokens 4096 --learning-rate 1.4e-3
$(DATA)/gpu-1/%: STORIES := 80000
$(RUNS)/gpu-1.done: BUDGET := --minutes 9 --seed 2 --batch-tokens 24576 \
  --set compile=true --set softmax_samples=0 --set dropout=0.1

# A stage's parent has its name, with the number before.
parent = $(RUNS)/$(firstword $(subst -, ,$1))-$(shell echo $$(($(lastword $(subst -, ,$1)) - 1)))
QUICKLY := --beam 1 --unconstrained
TRAIN = $(NCLS) train --config $(DATA)/$(basename $(@F))/settings.toml --data-cache runs/cache \
  --out $(basename $@) $(BUDGET)

starter: $(RUNS)/$(lastword $(STAGES)).done
	cp $(basename $<)/{config.json,model.safetensors,vocab.jsonl} ncls_cli/starter/

$(DATA)/pairs.jsonl:
	$(BIN)/python -m recipes.starter.pairs '$(CORPORA)' $(ARXIV) $@

# The script writes this file last.
$(DATA)/common-words.jsonl: $(DATA)/pairs.jsonl
	$(BIN)/python -m recipes.starter.sources '$(CORPORA)' $(ARXIV) $(DATA)

# A CPU goes on from the weights of ncls 0.1, whose own recipe is in that commit.
$(RUNS)/cpu-0.done:
	@mkdir -p $(basename $@)
	git archive 9093dd1:ncls_cli/starter | tar -x -C $(basename $@)
	@touch $@

$(DATA)/gpu-0/settings.toml: $(DATA)/common-words.jsonl
	$(BIN)/python -m recipes.starter.stage $(DATA) $(@D)
	cp recipes/starter/from-scratch.toml $@

$(RUNS)/gpu-0.done: $(DATA)/gpu-0/settings.toml
	@mkdir -p $(@D)
	$(TRAIN) >> $(basename $@).log
	@touch $@

.SECONDEXPANSION:

$(DATA)/%/news-en.jsonl: $$(call parent,$$*).done $(DATA)/common-words.jsonl
	@mkdir -p $(@D)
	$(NCLS) sample -n $(STORIES) --seed $(STORIES) $(DATA)/news-en.jsonl \
	  | $(NCLS) translate -m $(basename $<) --source-lang en --to translation $(QUICKLY) > $@

# As in Zhu et al. 2019, a Chinese headline is kept if it survives the trip to English and back.
$(DATA)/%/news-zh.jsonl: $$(call parent,$$*).done $(DATA)/common-words.jsonl
	@mkdir -p $(@D)
	$(NCLS) sample -n $(STORIES) --seed $(STORIES) $(DATA)/news-zh.jsonl \
	  | $(NCLS) translate -m $(basename $<) --source-lang zh --to translation $(QUICKLY) \
	  | $(NCLS) rtt-filter --forward $(basename $<) --backward $(basename $<) --source-lang zh \
	      --keep-all $(QUICKLY) > $@

$(DATA)/%/settings.toml: $(DATA)/%/news-en.jsonl $(DATA)/%/news-zh.jsonl
	$(BIN)/python -m recipes.starter.stage $(DATA) $(@D) $(SHARES)
	cp recipes/starter/stage.toml $@

# `train` resumes, so a stage that lacks its .done goes on from its last checkpoint.
$(RUNS)/%.done: $(DATA)/%/settings.toml
	$(TRAIN) --init $(call parent,$*) >> $(basename $@).log
	@touch $@

# The package's list of names, and the weights that find Chinese names. They are not built by
# `starter`, since a model must be trained on the hints that it will be given.
hints: $(DATA)/pairs.jsonl
	$(BIN)/python -m recipes.hints '$(CORPORA)/dictionary-en-zh.jsonl.xz' $<

# Scores. SPLIT=valid has the WMT news pairs in place of NTREX's sentences, and no NTREX articles.

WEIGHTS := $(wildcard $(if $(filter starter,$(MODEL)),ncls_cli/starter,$(MODEL))/*.*)
SUMMARIES := arxiv-en2zh arxiv-zh2en news-en-zh lctt-en-zh chinaxiv-zh-en \
  $(if $(filter test,$(SPLIT)),articles-en2zh articles-zh2en)
TRANSLATIONS := sentences-en2zh sentences-zh2en

# One of NTREX's English sentences is in French, and would be refused.
$(OUT)/sentences-en2zh/%: LANGUAGE := --source-lang en

starter-scores: $(SUMMARIES:%=$(OUT)/%/rouge.jsonl) $(TRANSLATIONS:%=$(OUT)/%/bleu.jsonl) \
  $(TRANSLATIONS:%=$(OUT)/%/kept.jsonl) $(TRANSLATIONS:%=$(OUT)/%/kept-unconstrained.jsonl)
	@cat $^

$(OUT)/%/records.jsonl:
	@mkdir -p $(@D)
	$(BIN)/python -m recipes.starter.held_out '$(CORPORA)' $(ARXIV) $* $(SPLIT) > $@

%/summaries.jsonl: %/records.jsonl $(WEIGHTS)
	$(NCLS) decode -m $(MODEL) $< > $@

%/translations.jsonl: %/records.jsonl $(WEIGHTS)
	$(NCLS) translate -m $(MODEL) $(LANGUAGE) $< > $@

%/kept.jsonl: %/translations.jsonl
	$(BIN)/python -m recipes.starter.faithfulness < $< > $@

%/kept-unconstrained.jsonl: %/records.jsonl $(WEIGHTS)
	$(NCLS) translate -m $(MODEL) $(LANGUAGE) --unconstrained $< \
	  | $(BIN)/python -m recipes.starter.faithfulness > $@

%/rouge.jsonl: %/summaries.jsonl
	$(NCLS) score $< > $@

%/bleu.jsonl: %/translations.jsonl
	$(NCLS) score --metric bleu --metric chrf $< > $@

starter-adaptation: $(OUT)/lctt-en-zh/records.jsonl
	$(BIN)/python -m recipes.starter.held_out '$(CORPORA)' $(ARXIV) lctt-en-zh train \
	  | $(NCLS) train --init $(MODEL) --minutes 10 --out $(OUT)/adapted --overwrite > $(OUT)/adapted.log
	$(NCLS) decode -m $(OUT)/adapted $< | $(NCLS) score

# What hints gain: two runs that differ in nothing else, from weights that have never read one.

ABLATION := runs/starter-ablation
$(ABLATION)/with-hints/%: HINTS := --glossary $(DATA)/glossary.jsonl

starter-ablation: $(foreach run,with-hints without-hints,$(ABLATION)/$(run)/bleu.jsonl \
  $(ABLATION)/$(run)/kept.jsonl)
	@cat $^

$(ABLATION)/sentences.jsonl: $(DATA)/$(lastword $(STAGES))/settings.toml
	@mkdir -p $(@D)
	$(NCLS) sample -n 50000 $(<D)/zh2en/sentences.jsonl > $@

$(ABLATION)/%/translations.jsonl: $(ABLATION)/sentences.jsonl $(RUNS)/cpu-0.done
	$(NCLS) train --config recipes/starter/ablation.toml --init $(RUNS)/cpu-0 $(HINTS) \
	  --out $(@D) $< > $(@D).log
	$(NCLS) translate -m $(@D) --unconstrained $(DATA)/zh2en/sentences-valid.jsonl > $@
