# Placement and pools, in the guest. `make test-numa TESTS='PATTERN...'` runs only some scenarios.

include test/guest/guest.mk

.PHONY: test-numa test-numa-programs

NUMA := $(BUILD)/test/numa
NUMA_PROGRAMS := $(patsubst test/numa/programs/%.c,$(NUMA)/%,$(wildcard test/numa/programs/*.c))

$(BUILD)/obj/test/numa/%.o: EXTRA_CFLAGS += -fopenmp
$(NUMA_PROGRAMS): $(NUMA)/%: $(BUILD)/obj/test/numa/programs/%.o $(GUEST_PROBE) $(TEST_SUPPORT) \
    | $(LIBDTL)
	$(call say,LINK) $(LINK) -fopenmp $(filter %.o,$^) $(TEST_SUPPORT) $(USE_DTL) -o $@

# The comparison with MPI_Win_allocate is made on Open MPI, whichever MPI this build is for.
ifneq ($(call have,mpicc.openmpi),)
NUMA_PROGRAMS += $(NUMA)/mpi_window
$(NUMA)/mpi_window: test/numa/mpi_window.c test/guest/probe.c test/guest/probe.h
	$(call say,CC) mpicc.openmpi -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) -O2 -fopenmp \
	    $(filter %.c,$^) -o $@
endif

test-numa-programs: $(NUMA_PROGRAMS) $(GUEST_KERNEL) $(if $(INFO_OBJECTS),$(BUILD)/bin/dtl-info)

test-numa: test-numa-programs
	@BUILD=$(BUILD) test/numa/run $(TESTS)
