# Fault injection. The library's objects are joined into one whose calls of NAME go to __wrap_NAME,
# for each such wrapper in this folder. The test's own calls, and MPI's, are left alone.

FAULT_OBJECTS := $(call objects,$(wildcard test/fault/*.c))
FAULT_TARGETS := $(filter-out $(JEMALLOC_OBJECT),$(LIBRARY_OBJECTS))

$(BUILD)/test/fault/library.o: $(FAULT_TARGETS) $(FAULT_OBJECTS) $(OBJECT_LIST)
	$(call say,WRAP) $(LD) -r $(FAULT_TARGETS) -o $@ \
	    $$(nm --defined-only $(FAULT_OBJECTS) | sed -n 's/.* T __wrap_/--wrap=/p')

$(BUILD)/test/fault/sweep: $(FAULT_OBJECTS) $(BUILD)/test/fault/library.o $(JEMALLOC_OBJECT) \
    $(TEST_SUPPORT) | $(RUNNER)
	$(call say,LINK) $(LINK) $^ $(LIBRARY_LIBS) -o $@

test-programs soak: $(BUILD)/test/fault/sweep
