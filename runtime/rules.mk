# Messages and dtl-info name the wrapper that programs must be built with.
SOURCE_FLAGS += -DMPI_WRAPPER='"$(MPICC_PATH)"'
