# The two-socket guest. `make test-numa TESTS='PATTERN...'` runs only some scenarios.

.PHONY: test-numa test-numa-programs

GUEST := $(BUILD)/test/numa
GUEST_PROGRAMS := $(patsubst test/numa/programs/%.c,$(GUEST)/%,$(wildcard test/numa/programs/*.c))
GUEST_PROBE := $(call objects,test/numa/probe.c)

$(BUILD)/obj/test/numa/%.o: EXTRA_CFLAGS += -fopenmp
$(GUEST_PROGRAMS): $(GUEST)/%: $(BUILD)/obj/test/numa/programs/%.o $(GUEST_PROBE) $(TEST_SUPPORT) \
    | $(LIBDTL)
	$(call say,LINK) $(LINK) -fopenmp $(filter %.o,$^) $(TEST_SUPPORT) $(USE_DTL) -o $@

# The comparison with MPI_Win_allocate is made on Open MPI, whichever MPI this build is for.
ifneq ($(call have,mpicc.openmpi),)
GUEST_PROGRAMS += $(GUEST)/mpi_window
$(GUEST)/mpi_window: test/numa/mpi_window.c test/numa/probe.c test/numa/probe.h
	$(call say,CC) mpicc.openmpi -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) -O2 -fopenmp \
	    $(filter %.c,$^) -o $@
endif

$(GUEST)/initramfs.cpio: test/numa/prepare-kernel test/numa/init
	$(call say,KERNEL) $< $(@D)

test-numa-programs: $(GUEST_PROGRAMS) $(GUEST)/initramfs.cpio $(if $(INFO_OBJECTS),$(BUILD)/bin/dtl-info)

test-numa: test-numa-programs
	@BUILD=$(BUILD) test/numa/run $(TESTS)
