# What the suites that run in the guest share. Each one's rules.mk includes this.

ifndef GUEST_KERNEL
GUEST_KERNEL := $(BUILD)/test/guest/initramfs.cpio
GUEST_PROBE := $(call objects,test/guest/probe.c)

$(GUEST_PROBE): EXTRA_CFLAGS += -fopenmp

$(GUEST_KERNEL): test/guest/prepare-kernel test/guest/init
	$(call say,KERNEL) $< $(@D)
endif
