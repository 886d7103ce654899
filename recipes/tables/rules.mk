# Tables 1 to 6 of Zhu et al. 2019. The top Makefile calls this, and docs/results.md explains it.
#
# A setup is a direction with its units, such as en2zh.word-char. Its folder holds, for a system:
#   NAME/ the model    NAME.log its training    NAME.done that it ended    NAME.jsonl its outputs
# A row of a table is SETUP/NAME.

PROFILE ?= arxiv
DIRECTIONS ?= en2zh zh2en
OUT ?= runs/$(PROFILE)
PYTHON ?= .venv/bin/python
NCLS ?= .venv/bin/ncls
DATA := $(OUT)/data

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:
.DEFAULT_GOAL := reproduce

comma := ,
ifneq ($(filter-out paper arxiv,$(PROFILE))$(filter-out en2zh zh2en,$(DIRECTIONS)),)
$(error PROFILE is arxiv or paper$(comma) and DIRECTIONS is en2zh$(comma) zh2en or both)
endif

# Of the setup in a rule's stem.
direction = $(basename $*)
source = $(word 1,$(subst 2, ,$(direction)))
target = $(word 2,$(subst 2, ,$(direction)))
units = $(subst -, ,$(subst .,,$(suffix $*)))
source_unit = $(word 1,$(units))
target_unit = $(word 2,$(units))
corpus = $(DATA)/$(direction)

# The setups of Tables 5 and 6, and of the translators.
BEST.en2zh := en2zh.word-char
BEST.zh2en := zh2en.subword-subword
forward = $(OUT)/$(BEST.$(direction))/mt
backward = $(OUT)/$(BEST.$(target)2$(source))/mt

# The first row of each direction is the one that the others are tested against.
ROWS.2 := zh2en.char-word/ms zh2en.word-word/ms $(BEST.zh2en)/ms
ROWS.3 := $(BEST.en2zh)/ms
ROWS.4 := $(foreach best,$(BEST.en2zh) $(BEST.zh2en),$(addprefix $(best)/, \
    tncls tetran getran tltran gltran)) \
  en2zh.word-word/tncls \
  $(foreach setup,zh2en.word-word zh2en.char-word,$(addprefix $(setup)/,tncls tltran gltran))
ROWS.5 := $(foreach best,$(BEST.en2zh) $(BEST.zh2en),$(addprefix $(best)/, \
    filter pseudo-filter non-filter))
ROWS.6 := $(foreach best,$(BEST.en2zh) $(BEST.zh2en),$(addprefix $(best)/, \
    tncls cls+ms cls+mt copy))

# The recipe of a corpus. With CHECK set, `make -n` runs it, and no other.
missing = $(if $(CHECK),+)@test -e $@ || { echo '$@ is missing. $(strip $(1))' >&2; exit 1; }

# A profile makes $(DATA)/DIRECTION/*.jsonl, and may change the rows:
#   train, valid, test                 document, summary and target
#   mono-train, mono-valid, mono-test  document and summary, unfiltered
#   pairs-train, pairs-valid           translation pairs
include recipes/tables/$(PROFILE).mk

# Make sees only files, so each of these holds a variable's value, and changes when that does.
same = $(and $(findstring |$(strip $(1)),|$(strip $(2))),$(findstring |$(strip $(2)),|$(strip $(1))))
if_changed = $(if $(call same,$(shell cat $@ 2> /dev/null),$(1)),,always)
FLAGS := $(OUT)/flags

$(FLAGS)/%: $$(call if_changed,$$($$*))
	@mkdir -p $(@D); echo '$(subst ','\'',$($*))' > $@

# Models

TRAIN = $(NCLS) train $(SETTINGS) --source-lang $(source) --set $(LOWERCASE.$(direction))=true \
  --source-unit $(source_unit) --source-vocab-size $(SOURCE_SIZE.$(source_unit)) \
  --target-unit $(target_unit) --target-vocab-size $(TARGET_SIZE.$(target).$(target_unit)) \
  --data-cache $(OUT)/cache --out $(basename $@) $(TRAIN_FLAGS)
LOWERCASE.en2zh := source_lowercase
LOWERCASE.zh2en := target_lowercase

# `train` resumes, so a model that lacks its .done goes on from its last checkpoint. With new flags
# it runs again, and refuses those that would make another model.
TRAINING := $(FLAGS)/TRAIN_FLAGS
define train
@mkdir -p $(@D)
$(TRAIN) $(1) --valid $(word 2,$^) $< >> $(basename $@).log
@touch $@
endef

$(OUT)/%/tncls.done: $$(corpus)/train.jsonl $$(corpus)/valid.jsonl $(TRAINING)
	$(call train,--mode tncls)

$(OUT)/%/copy.done: $$(corpus)/train.jsonl $$(corpus)/valid.jsonl $(TRAINING)
	$(call train,--mode tncls --copy)

$(OUT)/%/cls+ms.done: $$(corpus)/train.jsonl $$(corpus)/valid.jsonl $(TRAINING)
	$(call train,--mode cls+ms)

$(OUT)/%/cls+mt.done: $$(corpus)/train.jsonl $$(corpus)/valid.jsonl $$(corpus)/pairs-train.jsonl \
    $(TRAINING)
	$(call train,--mode cls+mt --mt-data $(word 3,$^))

$(OUT)/%/shared.done: $$(corpus)/train.jsonl $$(corpus)/valid.jsonl $$(corpus)/pairs-train.jsonl \
    $(TRAINING)
	$(call train,--mode cls+mt --mt-data $(word 3,$^) --share-decoder)

$(OUT)/%/ms.done: $$(corpus)/mono-train.jsonl $$(corpus)/mono-valid.jsonl $(TRAINING)
	$(call train,--mode ms)

$(OUT)/%/mt.done: $$(corpus)/pairs-train.jsonl $$(corpus)/pairs-valid.jsonl $(TRAINING)
	$(call train,--mode mt)

$(OUT)/%/filter.done: $$(corpus)/filter.jsonl $$(corpus)/valid.jsonl $(TRAINING)
	$(call train,--mode tncls)

$(OUT)/%/pseudo-filter.done: $$(corpus)/pseudo-filter.jsonl $$(corpus)/valid.jsonl $(TRAINING)
	$(call train,--mode tncls)

$(OUT)/%/non-filter.done: $$(corpus)/non-filter.jsonl $$(corpus)/valid.jsonl $(TRAINING)
	$(call train,--mode tncls)

# The three corpora of Table 5, from one set of round trips

# Any of translate's -m, to make the trips both ways in place of the models trained here.
TRANSLATOR ?=

$(DATA)/%/non-filter.jsonl: $(DATA)/%/mono-train.jsonl \
    $(FLAGS)/TRANSLATOR $(FLAGS)/TRANSLATOR_FLAGS \
    $$(if $$(TRANSLATOR),,$$(forward).done $$(backward).done)
	$(NCLS) rtt-filter --keep-all --unconstrained --cache $(@D)/round-trips.db $(TRANSLATOR_FLAGS) \
	  --forward $(or $(TRANSLATOR),$(forward)) --backward $(or $(TRANSLATOR),$(backward)) $< > $@

$(DATA)/%/filter.jsonl: $(DATA)/%/non-filter.jsonl $(FLAGS)/THRESHOLDS
	$(NCLS) rtt-filter $(THRESHOLDS) $< > $@

$(DATA)/%/pseudo-filter.jsonl: $(DATA)/%/non-filter.jsonl $(DATA)/%/filter.jsonl
	$(NCLS) sample -n $$(wc -l < $(lastword $^)) $< > $@

# Outputs

DECODING := $(FLAGS)/DECODE_FLAGS
# The paper's systems have no constraints.
DECODE = $(NCLS) decode --unconstrained --beam 4 $(DECODE_FLAGS)
TRANSLATE = $(NCLS) translate --unconstrained --beam 4 $(DECODE_FLAGS) -m $(forward)
GOOGLE = $(NCLS) translate --unconstrained -m google --cache $(OUT)/google.db $(GOOGLE_FLAGS)
LEXRANK = $(NCLS) lexrank -n $(SENTENCES.$(direction))

END_TO_END := tncls cls+ms cls+mt shared copy filter pseudo-filter non-filter
define end_to_end
$$(OUT)/%/$(1).jsonl: $$$$(corpus)/test.jsonl $$(OUT)/%/$(1).done $$(DECODING)
	$$(DECODE) -m $$(basename $$@) $$< > $$@
endef
$(foreach name,$(END_TO_END),$(eval $(call end_to_end,$(name))))

$(OUT)/%/ms.jsonl: $$(corpus)/mono-test.jsonl $(OUT)/%/ms.done $(DECODING)
	$(DECODE) -m $(@D)/ms $< > $@

$(OUT)/%/tetran.jsonl: $$(corpus)/test.jsonl $$(forward).done $(DECODING)
	$(TRANSLATE) $< | $(LEXRANK) > $@

$(OUT)/%/tltran.jsonl: $$(corpus)/test.jsonl $(OUT)/%/ms.done $$(forward).done $(DECODING)
	$(DECODE) -m $(@D)/ms $< | $(TRANSLATE) > $@

$(OUT)/%/getran.jsonl: $$(corpus)/test.jsonl
	@mkdir -p $(@D)
	$(GOOGLE) $< | $(LEXRANK) > $@

$(OUT)/%/gltran.jsonl: $$(corpus)/test.jsonl $(OUT)/%/ms.done $(DECODING)
	$(DECODE) -m $(@D)/ms $< | $(GOOGLE) > $@

# Tables

# SKIP names rows, systems or setups.
ALL_ROWS := $(foreach number,2 3 4 5 6,$(ROWS.$(number)))
NAMES := $(sort $(notdir $(ALL_ROWS))) $(sort $(subst /,,$(dir $(ALL_ROWS))))
ifneq ($(filter-out $(ALL_ROWS) $(NAMES),$(SKIP)),)
$(error SKIP takes SETUP/SYSTEM or any of these$(comma) with spaces between: $(NAMES))
endif
unwanted = $(SKIP) $(LEFT_OUT) $(if $(GOOGLE_API_KEY),,getran gltran)
skipped = $(unwanted) $(addprefix %/,$(unwanted)) $(addsuffix /%,$(unwanted))
NO_KEY := GETran and GLTran are skipped, because GOOGLE_API_KEY is not set.
outputs = $(patsubst %,$(OUT)/%.jsonl,$(filter-out $(skipped),$(filter $(2:=.%),$(ROWS.$(1)))))
wanted = $(foreach each,$(DIRECTIONS),$(if $(call outputs,$(1),$(each)),$(each)))
references = $(if $(filter 2 3,$(1)),summary,$(REFERENCES))
scores = $(foreach each,$(call wanted,$(1)),$(foreach reference,$(call references,$(1)), \
  $(OUT)/scores/$(1).$(each).$(reference).jsonl))
part = $(word $(1),$(subst ., ,$*))
rows = $(call outputs,$(call part,1),$(call part,2))

# The stem is TABLE.DIRECTION.REFERENCE.
$(OUT)/scores/%.jsonl: $$(rows) $(OUT)/scores/%.list
	$(NCLS) score --convention $(CONVENTION) --reference $(call part,3) $(rows) > $@

# A .list file holds a target's inputs, so that a new choice of rows makes it again.
$(OUT)/scores/%.list: $$(call if_changed,$$(rows))
	@mkdir -p $(@D); echo $(rows) > $@

$(OUT)/scores/1.%.jsonl: $(addprefix $(DATA)/%/,train.jsonl valid.jsonl test.jsonl)
	@mkdir -p $(@D)
	$(NCLS) stats --field document --field summary --field target $^ > $@

inputs = $(if $(filter 1,$(1)),$(DIRECTIONS:%=$(OUT)/scores/1.%.jsonl),$(call scores,$(1)))

$(OUT)/table%.md: $$(call inputs,$$*) $(OUT)/scores/table%.list
	$(PYTHON) -m recipes.tables.render $(PROFILE) $* $(call inputs,$*) > $@

$(OUT)/scores/table%.list: $$(call if_changed,$$(call inputs,$$*))
	@mkdir -p $(@D); echo $(call inputs,$*) > $@

compared = $(filter-out $(firstword $(call outputs,4,$(1))),$(foreach n,4 5 6,$(call outputs,$(n),$(1))))

$(OUT)/report-%.html: $$(firstword $$(call outputs,4,$$*)) $$(call compared,$$*)
	$(NCLS) report --convention $(CONVENTION) --out $@ $^ \
	  $(addprefix --log ,$(filter $(END_TO_END:%=\%/%.log),$(^:.jsonl=.log))) > /dev/null

TABLES := table1 table2 table3 table4 table5 table6
.PHONY: always reproduce $(TABLES)

$(TABLES): table%: $(OUT)/table%.md
	@cat $<
	$(if $(and $(filter 4,$*),$(if $(GOOGLE_API_KEY),,none)),@echo '$(NO_KEY)' >&2)

reproduce: $(TABLES) $(DIRECTIONS:%=$(OUT)/report-%.html)
