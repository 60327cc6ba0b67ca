# Soft-RoCE, in the guest. `make test-rdma TESTS='PATTERN...'` runs only some tests and scenarios.

include test/guest/guest.mk

.PHONY: test-rdma test-rdma-host test-rdma-programs

RDMA := $(BUILD)/test/rdma
RDMA_PROGRAMS := $(patsubst test/rdma/programs/%.c,$(RDMA)/%,$(wildcard test/rdma/programs/*.c))

$(BUILD)/obj/test/rdma/%.o: EXTRA_CFLAGS += -fopenmp
$(RDMA_PROGRAMS): private RDMA_LIBS = $(USE_DTL)
$(RDMA_PROGRAMS): $(RDMA)/%: $(BUILD)/obj/test/rdma/programs/%.o $(GUEST_PROBE) $(TEST_SUPPORT) \
    | $(LIBDTL)
	$(call say,LINK) $(LINK) -fopenmp $(filter %.o,$^) $(TEST_SUPPORT) $(EXTRA_LIBS) $(RDMA_LIBS) \
	    -o $@

$(RDMA)/random_access: $(call objects,examples/random_access.c)
$(RDMA)/random_access: private EXTRA_LIBS = -Wl,--wrap=dtl_alloc_local,--wrap=dtl_free

$(RDMA)/shmem_heap: | $(LIBDTL_SHMEM)
$(RDMA)/shmem_heap: private EXTRA_LIBS = -ldtl-shmem

RDMA_ARCHIVES := $(BUILD)/lib/libdtl-shmem.a $(BUILD)/lib/libdtl.a
$(RDMA)/shmem_children: $(RDMA_ARCHIVES)
$(RDMA)/shmem_children: private RDMA_LIBS = $(RDMA_ARCHIVES) $(LIBRARY_LIBS) \
    -Wl,--export-dynamic-symbol=ibv_is_fork_initialized

test-rdma-host:
	@BUILD=$(BUILD) test/rdma/check-host

test-rdma-programs: $(RDMA_PROGRAMS) $(GUEST_KERNEL) $(call test_programs,integration shmem)

test-rdma: test-rdma-host test-rdma-programs
	@BUILD=$(BUILD) test/rdma/run $(TESTS)
