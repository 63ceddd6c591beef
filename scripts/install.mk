# Installation and Debian packages. The parts find each other by relative path, so an installation
# is a copy of the build tree's bin and lib, and an .icd file that says where it is.

PREFIX ?= /usr/local
ICDDIR ?= /etc/OpenCL/vendors
# DKMS looks nowhere else.
DKMS_SOURCE := /usr/src/cruller-$(VERSION)

.PHONY: install install-dkms uninstall deb
install: all
	install -D -t '$(DESTDIR)$(PREFIX)/bin' $(BIN)/cruller
	for file in $$(cd $(LIB) && find . -type f ! -name cruller-pci); do \
	    case $$file in ./cruller-*) mode=755 ;; *) mode=644 ;; esac; \
	    install -D -m $$mode $(LIB)/$$file '$(DESTDIR)$(PREFIX)/lib/cruller/'$$file || exit; \
	done
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/man/man1' docs/cruller.1
	install -d '$(DESTDIR)$(ICDDIR)'
	case '$(PREFIX)' in /* | '') base= ;; *) base=$$PWD/ ;; esac; \
	echo "$$base"'$(PREFIX)/lib/cruller/libcruller.so' | \
	    install -m 644 /dev/stdin '$(DESTDIR)$(ICDDIR)/cruller.icd'

install-dkms:
	for file in dkms.conf $(KMOD_FILES) $(KMOD_HEADERS); do \
	    install -D -m 644 $$file '$(DESTDIR)$(DKMS_SOURCE)/'$$file || exit; \
	done

uninstall:
	rm -f '$(DESTDIR)$(ICDDIR)/cruller.icd' '$(DESTDIR)$(PREFIX)/bin/cruller' \
	    '$(DESTDIR)$(PREFIX)/share/man/man1/cruller.1'
	rm -rf '$(DESTDIR)$(PREFIX)/lib/cruller'

.PHONY: uninstall-dkms
uninstall-dkms:
	rm -rf '$(DESTDIR)$(DKMS_SOURCE)'

# The packages are built from a copy, with Debian's compiler flags, and end up in $(BUILD)/deb.
PACKAGES.deb += build-essential debhelper dh-dkms
DEB_SOURCES := Makefile LICENSE README.md dkms.conf compiler debian docs examples include kmod \
               scripts sim tests tools ulib

deb:
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/source
	cp -a $(DEB_SOURCES) $(BUILD)/deb/source
	cd $(BUILD)/deb/source && env -u MAKEFLAGS -u BUILD dpkg-buildpackage --build=binary --no-sign
	rm -rf $(BUILD)/deb/source
	ls $(BUILD)/deb/*.deb
