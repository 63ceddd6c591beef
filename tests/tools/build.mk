TESTS += $(call tests-in,tests/tools)
PACKAGES.check += clinfo
