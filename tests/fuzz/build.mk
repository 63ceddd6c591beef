# `make check-fuzz` is a short seeded pass of every fuzz target.
FUZZ_TARGETS := $(addprefix fuzz-,runtime options decoder streamer)
PACKAGES.check-fuzz = $(foreach target,$(FUZZ_TARGETS),$(PACKAGES.$(target)))

# They share the objects under build/fuzz, so they take turns even under `make -j`.
.PHONY: check-fuzz
check-fuzz: all
	failed=0; for target in $(FUZZ_TARGETS); do \
	    $(MAKE) $$target FUZZ_SECONDS=4 || failed=$$((failed + 1)); done; \
	echo "$$(($(words $(FUZZ_TARGETS)) - failed)) passed, $$failed failed"; exit $$failed
