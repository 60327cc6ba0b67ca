# Not in the archive of test/support/, from which any test that calls MPI would take the wrappers.

$(addprefix $(BUILD)/test/,integration/ordering integration/signals shmem/fence): \
    $(call objects,test/late_puts/late_puts.c)
