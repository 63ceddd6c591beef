# The simulator as a PCI device: the model, and the program that attaches it to QEMU.

PCI_PROGRAM := sim/pci/main.c sim/pci/qemu.c
PCI_MODEL := $(call objects,$(filter-out $(PCI_PROGRAM),$(call sources,sim/pci)))

$(LIB)/cruller-pci: LIBS = $(SIM_LIBS)
$(LIB)/cruller-pci: $(call objects,$(PCI_PROGRAM)) $(PCI_MODEL) $(SIM)
	$(link)

all: $(LIB)/cruller-pci
