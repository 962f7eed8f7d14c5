# `make`, `make install` and `make installcheck` are plain PGXS. The other goals are described in
# docs/development.md.

EXTENSION = olap_fdw
EXTENSION_VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
MODULE_big = olap_fdw
OBJS = $(patsubst %.c,%.o,$(wildcard src/*.c src/*/*.c))
DATA = $(wildcard sql/updates/*.sql)
DATA_built = build/$(EXTENSION)--$(EXTENSION_VERSION).sql

names = $(sort $(basename $(notdir $(wildcard $(1)))))
NEED_ICU = $(shell grep -lwi icu sql/*.sql)
REGRESS = $(filter-out $(if $(filter no,$(with_icu)),$(call names,$(NEED_ICU))),$(call names,sql/*.sql))
REGRESS_OPTS = --load-extension=$(EXTENSION) --outputdir=build/regress --encoding=UTF8
ALL_SPECS = $(call names,test/isolation/specs/*.spec)
# A server has no prepared transactions by default, so only test-isolation runs those.
ISOLATION = $(filter-out %_prepared,$(ALL_SPECS))
ISOLATION_OPTS = --load-extension=$(EXTENSION) --inputdir=test/isolation --outputdir=build/isolation

ENGINE_BUILD = build/engine
ENGINE = $(ENGINE_BUILD)/libolap_engine.a
JOBS ?= $(shell nproc)
CONFIGURE_ENGINE = cmake -S . -B $(ENGINE_BUILD) -G Ninja --log-level=WARNING \
	-DOLAP_WERROR=$(if $(WERROR),ON,OFF)
BUILD_ENGINE = cmake --build $(ENGINE_BUILD) -j $(JOBS)

PG_CPPFLAGS = -Isrc -MMD -MP
# PostgreSQL 15 declares callbacks without their arguments, which in C23 means that they have none.
PG_CFLAGS = -std=gnu17 -Wno-declaration-after-statement $(if $(WERROR),-Werror)
SHLIB_LINK = $(ENGINE) $(shell cat $(ENGINE_BUILD)/link_flags 2>/dev/null) \
	-Wl,--version-script=build/exports
EXTRA_CLEAN = $(ENGINE_BUILD) $(OBJS:.o=.d) build/regress build/isolation build/pg_version
override with_llvm = no

# A build for `make fuzz-options`: the shim with coverage and traps, and libFuzzer linked in.
ifdef OPTION_FUZZER
override CC = clang -w -fsanitize=fuzzer-no-link,undefined -fsanitize-trap=undefined
OBJS += test/fuzz/option_fuzzer.o
SHLIB_LINK += $(wildcard $(shell clang --print-runtime-dir)/libclang_rt.fuzzer_no_main-$(shell uname -m).a)
endif

PG_CONFIG ?= pg_config
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifdef PGXS
include $(PGXS)
-include $(OBJS:.o=.d)
$(shlib): $(ENGINE) build/exports
$(OBJS): build/pg_version
else
all install installcheck clean:
	$(error $(PG_CONFIG) leads to no PostgreSQL server headers: set PG_CONFIG, or run `make packages`)
endif

# Building the extension alone needs no GoogleTest, but keeps the tests if they are configured.
$(ENGINE): FORCE
	@$(CONFIGURE_ENGINE) $(if $(wildcard $(ENGINE_BUILD)/build.ninja),,-DOLAP_TESTS=OFF) >/dev/null
	@$(BUILD_ENGINE) --target olap_engine

# These change only when their content does: also after a file is removed, or with another PG_CONFIG.
update_target = mkdir -p $(@D) && ($(1)) > $@.$$$$ && (cmp -s $@.$$$$ $@ || cp $@.$$$$ $@) && rm $@.$$$$
$(DATA_built): FORCE
	@$(call update_target,cat /dev/null $(sort $(wildcard sql/extension/*.sql)))
build/pg_version: FORCE
	@$(call update_target,$(PG_CONFIG) --version --includedir-server)
# All loaded modules share one namespace, so export only what PostgreSQL looks up by name.
SQL_FUNCTIONS = sed -n 's/^PG_FUNCTION_INFO_V1(\(.*\));/\1;/p' /dev/null $(OBJS:.o=.c)
build/exports: FORCE
	@$(call update_target,echo '{ global: Pg_magic_func; _PG_init; pg_finfo_*; *_main;'; \
		$(SQL_FUNCTIONS); echo 'local: *; };')

# Goals below run PGXS in a second make, because the first may have started before PostgreSQL was
# installed. T picks tests.
SUBMAKE = $(MAKE) --no-print-directory
SUITES = test-unit test-regress test-isolation test-python
# Maven brings the Java that Kafka runs on.
BROKER_PACKAGES = maven openssl
# Only for Debian's own PostgreSQL; without it, its tests are skipped.
POSTGIS_PACKAGE = $(if $(filter pg_config,$(PG_CONFIG)),$(MAJORVERSION:%=postgresql-%-postgis-3))

packages:
	@scripts/install-packages

extension: packages
	@$(SUBMAKE) -j $(JOBS) all

test: extension
	@$(SUBMAKE) -j 1 --keep-going $(SUITES)

configure-tests: packages
	@$(CONFIGURE_ENGINE) -DOLAP_TESTS=ON >/dev/null

test-unit: configure-tests
	$(BUILD_ENGINE) --target $(or $(T:=_test),unit_tests)
	ctest --test-dir $(ENGINE_BUILD) -j $(JOBS) --verbose --no-tests=error $(if $(T),-R '^$(T)$$')

micro-benchmarks: configure-tests
	$(BUILD_ENGINE)

installcheck_on_scratch = scripts/scratch --set max_prepared_transactions=1 \
	$(SUBMAKE) -s installcheck $(1) \
	|| { cat build/$(2)/regression.diffs; exit 1; }

test-regress: extension
	@$(call installcheck_on_scratch,ISOLATION= $(if $(T),REGRESS='$(T)'),regress)

test-isolation: extension
	@$(call installcheck_on_scratch,REGRESS= ISOLATION='$(or $(T),$(ALL_SPECS))',isolation)

test-python: extension
	@scripts/install-packages $(BROKER_PACKAGES) $(POSTGIS_PACKAGE) libpostgresql-jdbc-java
	@$(BUILD_ENGINE) --target mock_broker
	scripts/python -m pytest -n $(JOBS) $(T)

# Before version 18, conda-forge's servers see only what is installed into them.
PG ?= 18
test-conda:
	scripts/with-conda 15 $(SUBMAKE) -s extension install
	scripts/with-conda $(PG) $(SUBMAKE) -s extension $(if $(filter 16 17,$(PG)),install)
	OLAP_OLD_BINDIR=$$(scripts/with-conda 15 sh -c '$$PG_CONFIG --bindir') \
		scripts/with-conda $(PG) $(SUBMAKE) $(or $(SUITE),test)

# UBSan goes with ASan. TSan needs a build of its own, and fixed addresses.
test-sanitizers: packages
	for sanitizers in address,undefined thread; do \
		build=build/sanitize-$${sanitizers%,*}; \
		cmake -S . -B $$build -G Ninja --log-level=WARNING -DOLAP_SANITIZE=$$sanitizers && \
		cmake --build $$build -j $(JOBS) --target unit_tests && \
		setarch -R ctest --test-dir $$build -j $(JOBS) --output-on-failure $(if $(T),-R '^$(T)$$') || exit; \
	done

FUZZ_FLAGS = -max_total_time=120 -timeout=10 $(ARGS)
FUZZ_PACKAGES = clang libclang-rt-dev

fuzz: fuzz-decode fuzz-segment fuzz-options

fuzz-decode fuzz-segment: fuzz-%:
	@scripts/install-packages $(FUZZ_PACKAGES)
	cmake -S . -B build/fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++ -DOLAP_FUZZERS=ON -DOLAP_TESTS=OFF \
		-DOLAP_SANITIZE=address,undefined
	cmake --build build/fuzz -j $(JOBS) --target $*_fuzzer
	cd build/fuzz && mkdir -p $* && ./$*_fuzzer $(FUZZ_FLAGS) $*

fuzz-options:
	@scripts/install-packages $(FUZZ_PACKAGES)
	OPTION_FUZZER=1 scripts/in-copy fuzz-options sh -c \
		'make -s extension && scripts/python -m fuzz.run_option_fuzzer $(FUZZ_FLAGS)'

deb: extension
	@scripts/make-deb $(MAJORVERSION) $(EXTENSION_VERSION)

superset: extension
	@scripts/install-packages chromium
	@$(BUILD_ENGINE) --target mock_broker
	OLAP_VENV=$(CURDIR)/build/superset-venv OLAP_REQUIREMENTS=test/clients/requirements.txt \
		scripts/python -u -m clients.superset_dashboard

# clang-tidy cannot read GCC's precompiled headers, and they would hide a missing include.
configure-lint:
	@scripts/install-packages clang-tidy git shellcheck
	@cmake -S . -B build/lint -G Ninja --log-level=WARNING -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
	@scripts/python -c ''

lint: configure-lint
	scripts/python scripts/lint.py --jobs $(JOBS) $(FILES)

format:
	scripts/python scripts/lint.py --format $(FILES)

demo: extension
	@$(BUILD_ENGINE) --target mock_broker
	@scripts/python -u -m scripts.demo $(ARGS)

bench: extension
	@scripts/install-packages $(BROKER_PACKAGES)
	@$(BUILD_ENGINE) --target memory_bandwidth
	OLAP_REQUIREMENTS=bench/requirements.txt scripts/python -m bench $(ARGS)

.PHONY: FORCE packages extension configure-tests test $(SUITES) test-conda test-sanitizers fuzz \
	fuzz-decode fuzz-segment fuzz-options deb superset micro-benchmarks configure-lint lint format demo bench
