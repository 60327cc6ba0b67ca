# Not in test/support, whose archive would give its MPI calls to every test that makes one.

$(foreach test,$(MPI_TESTS),$(if $(filter pinned_%,$(notdir $(test))),$(test))): \
    $(call objects,test/pinning_model/pinning_model.c)
