# dtl-info and the examples.

INFO_OBJECTS := $(call objects,$(wildcard tools/dtl-info/*.c))
$(BUILD)/bin/dtl-info: $(INFO_OBJECTS) $(INTERNALS)
	$(call say,LINK) $(LINK) $(INFO_OBJECTS) $(USE_INTERNALS) -o $@

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
$(BUILD)/obj/examples/%.o: EXTRA_CFLAGS += -fopenmp
$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o | $(LIBDTL)
	$(call say,LINK) $(LINK) -fopenmp $(filter %.o,$^) $(EXTRA_LIBS) $(USE_DTL) -o $@

all: $(BUILD)/bin/dtl-info $(EXAMPLES)
