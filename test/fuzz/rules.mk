# `make fuzz` runs libFuzzer on the settings parser. The corpus and any finding stay in $(FUZZ).

.PHONY: fuzz

FUZZ := $(BUILD)/test/fuzz
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 10

$(FUZZ)/settings: test/fuzz/settings.c $(wildcard runtime/settings*) allocator/settings.h \
    comm/base/settings.h $(wildcard util/*.[ch])
	$(call say,CC) $(FUZZ_CC) $(SOURCE_FLAGS) $(WARNINGS) -O1 -g \
	    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all $(filter %.c,$^) -o $@

fuzz: $(FUZZ)/settings
	@mkdir -p $(FUZZ)/corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=256 -verbosity=0 -print_final_stats=1 \
	    -dict=test/fuzz/settings.dict -artifact_prefix=$(FUZZ)/ $(FUZZ)/corpus
