# The simulator's core is the archive $(SIM), linked with $(SIM_LIBS). Folders with a build.mk of
# their own hold a front or add their objects with `$(SIM): OBJECTS`.

SIM := $(OBJ)/sim/libsim.a
SIM_FOLDERS := sim/command sim/dispatch sim/host sim/memory sim/report sim/surface
# The helper threads outlive every context, so a library that holds them is never unloaded.
SIM_LIBS = -lxxhash -lm -Wl,-z,nodelete
PACKAGES.all += libxxhash-dev

$(SIM): $(call objects,$(call sources,$(wildcard $(SIM_FOLDERS))))
	$(call say,AR)
	rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

# The loops over a message's channels are to become vector instructions, with the same results on
# every host.
$(OBJ)/sim/surface/%: FLAGS += -ftree-vectorize -fno-math-errno -fno-trapping-math -ffp-contract=off

all: $(SIM)

include $(wildcard sim/*/build.mk)
