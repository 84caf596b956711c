# The CMake package, and the source tarball, .deb and wheel, which go to $(DIST).
DIST := $(BUILD)/dist
# A .deb must name one. By default it is the account that builds it.
MAINTAINER ?= $(shell id -un) <$(shell id -un)@$(shell uname -n)>
export MAINTAINER

.PHONY: install-cmake dist deb wheel

INSTALLED += $(addprefix lib/cmake/gpumat/gpumat-config,.cmake -version.cmake)
install: install-cmake
install-cmake:
	@$(CHECK_PREFIX)
	install -D -m 644 -t $(ROOT)/lib/cmake/gpumat pkgconfig/gpumat-config.cmake
	@umask 022; sed 's/@VERSION@/$(VERSION)/' pkgconfig/gpumat-config-version.cmake.in \
	  > $(ROOT)/lib/cmake/gpumat/gpumat-config-version.cmake

dist:
	@mkdir -p $(DIST)
	git archive --prefix=libgpumat-$(VERSION)/ -o $(DIST)/libgpumat-$(VERSION).tar.gz HEAD

wheel: python
	BUILD=$(BUILD) NVCC='$(NVCC)' $(PYTHON) -m pip wheel --no-deps --wheel-dir $(DIST) .

# dpkg's tools expect this tree: debian/control, debian/changelog, and the files in debian/tmp.
DEB := $(BUILD)/deb
DEB_FILES := $(DEB)/debian/tmp
deb: all python
	rm -rf $(DEB)
	$(MAKE) install PREFIX=/usr DESTDIR=$(DEB_FILES)
	install -D -m 644 -t $(DEB_FILES)/usr/lib/python3/dist-packages/gpumat \
	  src/python/gpumat/*.py src/python/gpumat/*.pyi src/python/gpumat/py.typed $(PYTHON_MODULE)
	install -D -m 644 -t $(DEB_FILES)/usr/share/doc/libgpumat README.md CHANGELOG.md
	cp -r docs $(DEB_FILES)/usr/share/doc/libgpumat
	install -d $(DEB_FILES)/DEBIAN $(DIST)
	echo 'activate-noawait ldconfig' > $(DEB_FILES)/DEBIAN/triggers
	awk '$$2 == "@MAINTAINER@" { $$2 = ENVIRON["MAINTAINER"] } 1' pkgconfig/control.in \
	  > $(DEB)/debian/control
	printf 'gpumat (%s) unstable; urgency=low\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' \
	  $(VERSION) "$$MAINTAINER" "$$(date -R)" > $(DEB)/debian/changelog
	cd $(DEB) && dpkg-shlibdeps debian/tmp/usr/bin/* debian/tmp/usr/lib/*.so.$(VERSION) && dpkg-gencontrol
	dpkg-deb --root-owner-group --build $(DEB_FILES) $(DIST)
