# The paper's corpora and settings.

CORPORA ?= data
NCLS_DATA ?= $(CORPORA)/NCLS-Data
LCSTS ?= $(CORPORA)/LCSTS
CNNDM ?= $(CORPORA)/cnndm
MSMO ?= $(CORPORA)/msmo
# Line-aligned, in $(PARALLEL).en and $(PARALLEL).zh.
PARALLEL ?= $(CORPORA)/parallel
VALID_PAIRS ?= 3000

SETTINGS = --preset paper-$(direction) $(if $(filter en2zh.word-word,$*),--max-target-length 120)
SOURCE_SIZE.word := 100000
SOURCE_SIZE.subword := 100000
SOURCE_SIZE.char := 10000
TARGET_SIZE.zh.char := 18000
TARGET_SIZE.zh.word := 50000
TARGET_SIZE.en.subword := 40000
TARGET_SIZE.en.word := 40000
$(OUT)/%/mt.done: TARGET_SIZE.zh.char := 10000
$(OUT)/%/mt.done: TARGET_SIZE.en.subword := 100000

# The paper does not say how many sentences LexRank takes.
SENTENCES.en2zh := 3
SENTENCES.zh2en := 1
CONVENTION := paper
REFERENCES := target target_mt

SPLITS := train valid test
EN2ZHSUM := $(NCLS_DATA)/EN2ZHSUM/EN2ZHSUM_%.txt
ZH2ENSUM := $(NCLS_DATA)/ZH2ENSUM/ZH2ENSUM_%.txt
STORIES := $(CNNDM)/cnn/stories $(CNNDM)/dailymail/stories
URLS := $(CNNDM)/url_lists/all_%.txt

# The cross-lingual corpora

$(SPLITS:%=$(DATA)/en2zh/%.jsonl): $(DATA)/en2zh/%.jsonl: $(EN2ZHSUM)
	@mkdir -p $(@D)
	$(NCLS) import --format ncls $< > $@

$(SPLITS:%=$(DATA)/zh2en/%.jsonl): $(DATA)/zh2en/%.jsonl: $(ZH2ENSUM) $(LCSTS)/PART_I.txt
	@mkdir -p $(@D)
	$(NCLS) import --format ncls --lcsts $(LCSTS)/PART_I.txt $< > $@

# The monolingual corpora. The others were drawn from these, so what is held out is taken out.

held_out = $(addprefix $(DATA)/$(1)/,valid.jsonl test.jsonl mono-valid.jsonl mono-test.jsonl)
WITHOUT_HELD_OUT = $(NCLS) sample $(addprefix --exclude ,$(filter %.jsonl,$^))

$(DATA)/en2zh/mono-train.jsonl: $(subst %,train,$(URLS)) $(STORIES) $(MSMO) $(call held_out,en2zh)
	{ $(NCLS) import --format story --urls $< $(STORIES); $(NCLS) import --format msmo $(MSMO); } \
	  | $(WITHOUT_HELD_OUT) > $@

$(DATA)/en2zh/mono-valid.jsonl: $(subst %,val,$(URLS)) $(STORIES)
	@mkdir -p $(@D)
	$(NCLS) import --format story --urls $^ > $@

$(DATA)/en2zh/mono-test.jsonl: $(subst %,test,$(URLS)) $(STORIES)
	@mkdir -p $(@D)
	$(NCLS) import --format story --urls $^ > $@

$(DATA)/zh2en/mono-train.jsonl: $(LCSTS)/PART_I.txt $(call held_out,zh2en)
	$(NCLS) import --format lcsts $< | $(WITHOUT_HELD_OUT) > $@

$(DATA)/zh2en/mono-valid.jsonl: $(LCSTS)/PART_II.txt
	@mkdir -p $(@D)
	$(NCLS) import --format lcsts --min-label 3 $< > $@

$(DATA)/zh2en/mono-test.jsonl: $(LCSTS)/PART_III.txt
	@mkdir -p $(@D)
	$(NCLS) import --format lcsts --min-label 3 $< > $@

# The translation pairs. A pattern rule makes both of its targets at once.

$(DATA)/%/pairs-train.jsonl $(DATA)/%/pairs-valid.jsonl: $(PARALLEL).$$(source) $(PARALLEL).$$(target)
	@mkdir -p $(@D)
	$(NCLS) import --format parallel $^ \
	  | $(NCLS) sample -n $(VALID_PAIRS) --rest $(@D)/pairs-train.jsonl > $(@D)/pairs-valid.jsonl

# Where to get what is missing

$(SPLITS:%=$(EN2ZHSUM)) $(SPLITS:%=$(ZH2ENSUM)):
	$(call missing,Get it from https://github.com/ZNLP/NCLS-Corpora and set NCLS_DATA.)

$(addprefix $(LCSTS)/,PART_I.txt PART_II.txt PART_III.txt):
	$(call missing,Apply for it at http://icrc.hitsz.edu.cn/Article/show/139.html and set LCSTS.)

$(STORIES) $(patsubst %,$(URLS),train val test):
	$(call missing,Get it through https://github.com/abisee/cnn-dailymail and set CNNDM.)

$(MSMO):
	$(call missing,Get the articles from http://www.nlpr.ia.ac.cn/cip/dataset.htm and set MSMO.)

$(PARALLEL).en $(PARALLEL).zh:
	$(call missing,The paper used 2.08M pairs from https://www.ldc.upenn.edu. Free ones are at \
	  https://opus.nlpl.eu. Set PARALLEL to the path before .en and .zh.)
