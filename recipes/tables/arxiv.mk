# The paper's experiments in small, on abstracts and their titles.

# What `make arxiv` writes.
RECORDS ?= data/arxiv

SETTINGS = --config recipes/tables/arxiv.toml
SOURCE_SIZE.word := 10000
SOURCE_SIZE.subword := 8000
SOURCE_SIZE.char := 2000
TARGET_SIZE.zh.char := 2000
TARGET_SIZE.zh.word := 6000
TARGET_SIZE.en.subword := 4000
TARGET_SIZE.en.word := 6000

SENTENCES.en2zh := 1
SENTENCES.zh2en := 1
CONVENTION := standard
REFERENCES := target

ROWS.4 += $(BEST.en2zh)/constant $(BEST.zh2en)/constant
ROWS.6 += $(BEST.en2zh)/shared
# These have rules too, and LEFT_OUT= runs them.
LEFT_OUT ?= zh2en.word-word zh2en.char-word $(filter zh2en.%,$(ROWS.5))

$(RECORDS)/%.jsonl:
	$(call missing,Write it with: make arxiv)

$(foreach each,en2zh zh2en,$(addprefix $(DATA)/$(each)/,train.jsonl valid.jsonl test.jsonl)): \
    $(DATA)/%: $(RECORDS)/%
	@mkdir -p $(@D)
	cp $< $@

# With the corpus's own translation set aside, rtt-filter makes a new one.
$(DATA)/%/mono-train.jsonl: $(DATA)/%/train.jsonl
	$(NCLS) import --format jsonl --map corpus_target=target $< > $@

$(DATA)/%/mono-valid.jsonl: $(DATA)/%/valid.jsonl
	cp $< $@

$(DATA)/%/mono-test.jsonl: $(DATA)/%/test.jsonl
	cp $< $@

$(DATA)/%/pairs-train.jsonl: $(RECORDS)/%/titles.jsonl $(RECORDS)/%/sentences.jsonl
	@mkdir -p $(@D)
	cat $^ > $@

$(DATA)/%/pairs-valid.jsonl: $(RECORDS)/%/valid.jsonl
	@mkdir -p $(@D)
	$(NCLS) import --format jsonl --map abstract=document --map document=summary $< > $@

$(OUT)/%/constant.jsonl: $$(corpus)/test.jsonl
	@mkdir -p $(@D)
	$(PYTHON) -m recipes.baselines $(RECORDS) $(direction) test constant > $@
