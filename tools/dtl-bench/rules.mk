# dtl-bench, the programs that time its peers, and `make bench`.

.PHONY: bench bench-docs install-bench uninstall-bench

bench_objects = $(call objects,$(wildcard $(patsubst %,tools/dtl-bench/%.c,$1)))
BENCH_GROWTH := $(call bench_objects,cases/growth)
BENCH_HARNESS := $(filter-out $(BENCH_GROWTH),$(call bench_objects,* cases/* report/*)) \
    $(call objects,util/pipe_drain.c util/backoff.c)
BENCH_RAW_MPI := $(call bench_objects,contenders/windows contenders/two_sided)
bench_link = $(call say,LINK) $(LINK) $(filter %.o,$^) $1 -o $@

DTL_BENCH := $(BUILD)/bin/dtl-bench
$(DTL_BENCH): $(BENCH_HARNESS) $(BENCH_GROWTH) $(BENCH_RAW_MPI) \
    $(call bench_objects,programs/dtl_bench contenders/dtl contenders/limit) | $(LIBDTL)
	$(call bench_link,$(USE_DTL))

all: $(DTL_BENCH)

install: install-bench
install-bench: $(DTL_BENCH)
	$(call install_files,755,$(BINDIR),$<)

uninstall: uninstall-bench
uninstall-bench:
	$(call uninstall_files,$(BINDIR),$(DTL_BENCH))

# tools/dtl-bench/run asks for those of the rest that can be built here, in a BUILD for each MPI.

$(BUILD)/bench/mpi: $(BENCH_HARNESS) $(BENCH_RAW_MPI) $(call bench_objects,programs/mpi)
	$(call bench_link)

$(BUILD)/bench/jemalloc: $(BENCH_HARNESS) $(call bench_objects,programs/jemalloc)
	$(call bench_link,-ljemalloc)

$(BUILD)/bench/armci: $(BENCH_HARNESS) $(call bench_objects,programs/armci)
	$(call bench_link,-larmci-$(MPI_FAMILY) -lm)

$(BUILD)/bench/table-puts: $(call bench_objects,programs/table_puts) \
    $(call objects,test/support/table_sim.c) $(INTERNALS)
	$(call bench_link,$(USE_INTERNALS))

$(call bench_objects,programs/shmem): EXTRA_CFLAGS += -DSHMEM_NAME='"dtl-shmem"'
$(BUILD)/bench/dtl-shmem: $(BENCH_HARNESS) $(call bench_objects,programs/shmem) | $(LIBDTL_SHMEM)
	$(call bench_link,-ldtl-shmem $(USE_DTL))

# The same source, with the shmem.h that lies beside Open MPI's mpi.h.
OPENMPI_SHMEM_OBJECT := $(BUILD)/obj/tools/dtl-bench/openmpi_shmem.o
$(OPENMPI_SHMEM_OBJECT): tools/dtl-bench/programs/shmem.c $(FLAGS_FILE)
	$(call say,CC) $(filter-out -Ishmem/include,$(COMPILE)) -DSHMEM_NAME='"openmpi-shmem"' \
	    -MMD -MP -c $< -o $@
$(BUILD)/bench/openmpi-shmem: $(BENCH_HARNESS) $(OPENMPI_SHMEM_OBJECT)
	$(call bench_link,-loshmem)

bench: $(DTL_BENCH)
	+@BUILD=$(BUILD) tools/dtl-bench/run $(BENCH_FLAGS)

bench-docs:
	tools/dtl-bench/figures.py document $(BUILD)/bench/results docs
