# `make`, `make install` and `make installcheck` are plain PGXS. The other goals are described in
# docs/development.md.

EXTENSION = olap_fdw
EXTENSION_VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
MODULE_big = olap_fdw
OBJS = $(patsubst %.c,%.o,$(wildcard src/*.c src/*/*.c))
DATA_built = build/$(EXTENSION)--$(EXTENSION_VERSION).sql

names = $(sort $(basename $(notdir $(wildcard $(1)))))
REGRESS = $(call names,sql/*.sql)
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
PG_CFLAGS = -Wno-declaration-after-statement $(if $(WERROR),-Werror)
SHLIB_LINK = $(ENGINE) $(shell cat $(ENGINE_BUILD)/link_flags 2>/dev/null) \
	-Wl,--version-script=build/exports
EXTRA_CLEAN = $(ENGINE_BUILD) $(OBJS:.o=.d) build/regress build/isolation build/pg_version
override with_llvm = no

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
	$(BUILD_ENGINE) $(if $(T),--target $(T:=_test))
	ctest --test-dir $(ENGINE_BUILD) -j $(JOBS) --verbose --no-tests=error $(if $(T),-R '^$(T)$$')

installcheck_on_scratch = scripts/scratch --set max_prepared_transactions=1 \
	$(SUBMAKE) -s installcheck $(1) \
	|| { cat build/$(2)/regression.diffs; exit 1; }

test-regress: extension
	@$(call installcheck_on_scratch,ISOLATION= $(if $(T),REGRESS='$(T)'),regress)

test-isolation: extension
	@$(call installcheck_on_scratch,REGRESS= ISOLATION='$(or $(T),$(ALL_SPECS))',isolation)

test-python: extension
	@scripts/install-packages $(BROKER_PACKAGES) $(POSTGIS_PACKAGE)
	@$(BUILD_ENGINE) --target mock_broker
	scripts/python -m pytest $(T)

fuzz:
	@scripts/install-packages clang libclang-rt-dev
	cmake -S . -B build/fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++ -DOLAP_FUZZER=ON -DOLAP_TESTS=OFF
	cmake --build build/fuzz -j $(JOBS) --target decode_fuzzer
	cd build/fuzz && mkdir -p corpus && ./decode_fuzzer -max_total_time=120 -timeout=10 $(ARGS) corpus

lint: configure-tests
	@scripts/install-packages clang-tidy git shellcheck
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

.PHONY: FORCE packages extension configure-tests test $(SUITES) fuzz lint format demo bench
