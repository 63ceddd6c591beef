# `make lint` checks everything; `make lint ONLY='sim tests/sim'` checks those folders.
# A folder with linters of its own adds them as prerequisites of `lint`.

ONLY ?= $(wildcard include sim compiler ulib tools examples tests scripts .ci)
FILES = $(shell find $(ONLY) -type f -not -path '*/__pycache__/*')
FORMATTED = $(filter-out include/uapi/%,$(filter %.c %.h %.cpp %.cl,$(FILES)))
PYTHON_FILES = $(filter %.py,$(FILES)) $(shell grep -lsE '^.!/.*python' $(filter-out %.py %.mk,$(FILES)))
SHELL_FILES = $(shell grep -lsE '^.!/bin/(ba)?sh' $(FILES))

PACKAGES.lint += $(PACKAGES.check) clang-format-19 clang-tidy-19 flake8 mypy shellcheck

.PHONY: lint lint-format lint-scripts format
lint: lint-format lint-scripts $(patsubst %.o,%.tidy,$(call objects,$(call sources,$(ONLY))))

format:
	clang-format-19 -i $(FORMATTED)

lint-format:
	clang-format-19 --dry-run --Werror $(FORMATTED)

lint-scripts:
	$(if $(strip $(PYTHON_FILES)),$(PYTHON) -m flake8 --max-line-length 100 $(PYTHON_FILES))
	$(foreach file,$(filter-out tests/%,$(PYTHON_FILES)),$(PYTHON) -m mypy --strict \
	    --no-error-summary --cache-dir $(BUILD)/mypy $(file) &&) true
	$(if $(SHELL_FILES),shellcheck $(SHELL_FILES))

$(OBJ)/%.tidy: %.c $(OBJ)/%.o .clang-tidy
	$(call say,TIDY)
	clang-tidy-19 --quiet $< -- $(C_FLAGS) -fno-caret-diagnostics && touch $@

$(OBJ)/%.tidy: %.cpp $(OBJ)/%.o .clang-tidy
	$(call say,TIDY)
	clang-tidy-19 --quiet $< -- $(CXX_FLAGS) -fno-caret-diagnostics && touch $@

include scripts/install.mk
