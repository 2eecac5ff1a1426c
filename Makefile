# A thin front for CMake. Each target first installs the packages that it needs and lacks, and says
# so; INSTALL_PACKAGES=no only names them.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
PAGES ?= 4k
FUZZ_SECONDS ?= 1200
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
CAIRN = $(BUILD)/bin/cairn
SKIP_LOG = $(abspath $(BUILD))/skipped.txt
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-real test-numa test-aarch64 windows test-windows hazards fuzz bench bench-page bench-scaling lint install deb clean help
.PHONY: musl test-musl test-old-glibc test-fresh-debian test-overlayfs test-debian-13 test-debian-unstable

all: ## build build/bin/cairn
	@test -f $(BUILD)/build.ninja || test -f $(BUILD)/Makefile || \
	    { scripts/install-packages build && scripts/configure $(BUILD) -DCAIRN_TESTS=OFF; }
	@cmake --build $(BUILD) -j $(JOBS)

demo: all ## profile a leaky example and a real program
	@scripts/install-packages demo
	@scripts/demo $(BUILD)

test: ## run the unit, end-to-end and hazard tests; CMAKE_ARGS go to cmake, ARGS to ctest
	@scripts/install-packages build test workloads deb
	@scripts/install-oracles
	@scripts/install-page-tools || echo "The page's tests will be skipped."
	@scripts/configure $(BUILD) -DCAIRN_TESTS=ON $(CMAKE_ARGS)
	@cmake --build $(BUILD) -j $(JOBS)
	@: >$(SKIP_LOG)
	@cd $(BUILD) && TEST_SKIP_LOG=$(SKIP_LOG) \
	    ctest -j $(JOBS) --output-on-failure --no-tests=error $(ARGS); status=$$?; \
	    sort $(SKIP_LOG) | sed 's/^/skipped: /'; exit $$status

test-real: all ## run the slow tests: servers, language runtimes, and the oracles on full workloads
	@scripts/install-packages test workloads real-programs
	TEST_BUILD_DIR=$(BUILD) $(PYTHON) -m pytest -v -m slow

test-numa: all ## check first touches in a two-node qemu guest, with a kernel from Debian
	@scripts/install-packages numa
	$(PYTHON) tests/numa/boot $(BUILD)

test-aarch64: all ## cross-build for aarch64 and test in a qemu guest; PAGES=16k and ARGS apply
	@scripts/install-packages aarch64
	@tests/aarch64/sysroot $(BUILD)/aarch64-debian $(PAGES)
	@JOBS=$(JOBS) tests/aarch64/build $(BUILD)/aarch64 $(BUILD)/aarch64-debian
	@$(PYTHON) tests/aarch64/check $(CAIRN) $(BUILD)/aarch64 $(BUILD)/aarch64-debian \
	    --pages $(PAGES) $(ARGS)

windows: ## build build/windows/bin/cairn.exe with mingw
	@scripts/install-packages windows
	@scripts/install-windows-libraries
	@scripts/configure $(BUILD)/windows -DCAIRN_WERROR=ON \
	    -DCMAKE_TOOLCHAIN_FILE=$(CURDIR)/cmake/toolchains/windows-x86_64.cmake
	@cmake --build $(BUILD)/windows -j $(JOBS)

test-windows: all windows ## run the Windows build's tests under wine
	@scripts/install-packages wine
	@TEST_BUILD_DIR=$(BUILD) $(PYTHON) -m pytest -q tests/windows $(ARGS)

musl: all ## also build the runtime for programs that use musl
	@scripts/install-packages musl
	@scripts/build-musl-runtime $(BUILD)

test-musl: all ## run the hazards against musl
	@scripts/install-packages musl libcs
	@tests/libcs/run musl $(BUILD)

test-old-glibc: all ## run the hazards against conda-forge's glibc 2.28, as on Linux 4.18
	@scripts/install-packages libcs
	@tests/libcs/run old-glibc $(BUILD)

test-fresh-debian: ## as root: run `make demo test` in a new Debian tree with only make and git
	@scripts/test-fresh-debian

test-debian-13: ## as root: build and test in a Debian 13 tree, for its glibc and compilers
	@tests/libcs/in-debian trixie $(BUILD)

test-debian-unstable: ## as root: the same in a Debian unstable tree, which has the newest glibc
	@tests/libcs/in-debian sid $(BUILD)

test-overlayfs: all ## run the hazards with their profiles on overlayfs, as in a container
	@scripts/install-packages test
	@tests/hazards/on-overlayfs $(PYTHON) tests/hazards/run --jobs $(JOBS) $(CAIRN) $(ARGS)

hazards: all ## run the hazards alone; ARGS='--repeat 20' or ARGS='-e EVENT', and CC=clang, apply
	@scripts/install-packages test
	$(PYTHON) tests/hazards/run $(CAIRN) $(ARGS)

fuzz: ## run each fuzzer for FUZZ_SECONDS (20 minutes)
	@scripts/install-packages build test ci
	@CC=clang scripts/configure $(BUILD)/fuzz -DCAIRN_TESTS=ON -DCAIRN_FUZZ=ON \
	    -DCAIRN_FUZZ_SECONDS=$(FUZZ_SECONDS)
	@cmake --build $(BUILD)/fuzz -j $(JOBS)
	cd $(BUILD)/fuzz && ctest -j $(JOBS) --output-on-failure -L fuzz

bench: all ## measure overhead and report time beside other profilers; ARGS go to bench/overhead.py
	@scripts/install-packages workloads bench
	@test -d $(BUILD)/peers || micromamba create -qy -p $(abspath $(BUILD))/peers -c conda-forge \
	    heaptrack memray || echo "without micromamba, conda-forge's heaptrack and memray are left out"
	$(PYTHON) bench/overhead.py $(CAIRN) --conda $(BUILD)/peers $(ARGS)
	$(PYTHON) bench/side_by_side.py $(CAIRN)
	$(PYTHON) bench/side_by_side.py $(CAIRN) --others
	$(PYTHON) bench/fixed_costs.py $(CAIRN)
	$(PYTHON) bench/fault_cost.py $(CAIRN)
	$(PYTHON) bench/report_time.py $(CAIRN)
	$(PYTHON) bench/build_cost.py $(CAIRN)
	$(PYTHON) bench/leak_scan.py $(CAIRN)

bench-page: all ## measure the size and speed of the HTML page
	@scripts/install-packages workloads
	@scripts/install-page-tools
	node web/tools/benchmark.js $(BUILD)

bench-scaling: all ## measure what ten times the threads, processes, blocks or run time cost
	@scripts/install-packages workloads
	$(PYTHON) bench/scaling.py $(CAIRN)
	$(PYTHON) bench/merge_scaling.py $(CAIRN)

lint: all ## run every linter
	@scripts/install-packages lint
	@scripts/install-page-tools
	@scripts/lint $(BUILD)

install: all ## install under PREFIX (/usr/local); the tree can be moved afterwards
	cmake --install $(BUILD) --prefix "$(PREFIX)"

deb: all ## build a Debian package in build/
	@scripts/install-packages deb
	cd $(BUILD) && cpack -G DEB

clean: ## remove the build directory
	rm -rf $(BUILD)

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-18s %s\n", $$1, $$2 }' Makefile
