# install, uninstall and dist.

.PHONY: install uninstall dist

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man

staged = $(call quote,$(DESTDIR)$1)
install_files = install -d $(call staged,$2) && install -m $1 $3 $(call staged,$2)
uninstall_files = rm -f $(foreach name,$(notdir $2),$(call staged,$1/$(name)))

install_library = \
    $(call install_files,755,$(LIBDIR),$(BUILD)/lib/lib$1.so.$(VERSION)) && \
    $(call install_files,644,$(LIBDIR),$(BUILD)/lib/lib$1.a) && \
    ln -sf lib$1.so.$(VERSION) $(call staged,$(LIBDIR)/lib$1.so.$(SOVERSION)) && \
    ln -sf lib$1.so.$(VERSION) $(call staged,$(LIBDIR)/lib$1.so)
uninstall_library = \
    $(call uninstall_files,$(LIBDIR),$(addprefix lib$1.,a so so.$(SOVERSION) so.$(VERSION)))

TEMPLATE_NAMES := VERSION SOVERSION PREFIX LIBDIR INCLUDEDIR LIBRARY_LIBS MPI_FAMILY MPICC_PATH
MPICC_PATH = $(call have,$(MPICC))
install_template = install -d $(call staged,$1) && \
    sed $(foreach name,$(TEMPLATE_NAMES),-e $(call quote,s|@$(name)@|$($(name))|g)) $2 \
    >$(call staged,$1/$(notdir $(2:.in=))) && chmod 644 $(call staged,$1/$(notdir $(2:.in=)))
