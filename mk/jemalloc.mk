# jemalloc defines malloc and free, and linking DTL must never replace the program's.
#
# So DTL embeds a private copy, in which every name but jemalloc's own interface is made local: DTL's
# calls of malloc go to the program's. Where there is only a shared jemalloc, it is linked after the
# C library, whose malloc the loader then finds first.

JEMALLOC_INTERFACE := mallocx rallocx xallocx sallocx dallocx sdallocx nallocx mallctl \
    mallctlnametomib mallctlbymib malloc_stats_print malloc_conf malloc_message

# A libjemalloc.a is passed over, since it is usually not position-independent.
ifeq ($(origin JEMALLOC),undefined)
JEMALLOC := $(abspath $(firstword $(wildcard \
    $(patsubst -L%,%/libjemalloc_pic.a,$(filter -L%,$(LDFLAGS))) \
    $(shell $(WRAPPER) -print-file-name=libjemalloc_pic.a 2>/dev/null))))
endif
$(call record,$(BUILD)/jemalloc-choice,$(JEMALLOC))

ifeq ($(filter-out shared,$(JEMALLOC)),)
JEMALLOC_LIBS := -ljemalloc
else
JEMALLOC_OBJECT := $(BUILD)/obj/jemalloc.o
$(JEMALLOC_OBJECT): $(JEMALLOC) $(BUILD)/jemalloc-choice
	$(call say,EMBED) $(LD) -r --force-group-allocation -u mallocx $< -o $@ && \
	    $(OBJCOPY) --strip-debug $(addprefix -G ,$(JEMALLOC_INTERFACE)) $@
endif
