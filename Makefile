EXTENSION = olap_fdw
VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
MODULE_big = olap_fdw
OBJS = $(patsubst %.c,%.o,$(wildcard src/*.c src/*/*.c))
DATA_built = build/$(EXTENSION)--$(VERSION).sql

ENGINE_BUILD = build/engine
ENGINE = $(ENGINE_BUILD)/libolap_engine.a
JOBS ?= $(shell nproc)

PG_CPPFLAGS = -Isrc -MMD -MP
PG_CFLAGS = -Wno-declaration-after-statement $(if $(WERROR),-Werror)
SHLIB_LINK = $(ENGINE) $(shell cat $(ENGINE_BUILD)/link_flags 2>/dev/null)
EXTRA_CLEAN = $(ENGINE_BUILD) $(OBJS:.o=.d)
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
-include $(OBJS:.o=.d)

$(shlib): $(ENGINE)

$(ENGINE): FORCE
	cmake -S . -B $(ENGINE_BUILD) -G Ninja -DOLAP_TESTS=OFF -DOLAP_WERROR=$(if $(WERROR),ON,OFF) >/dev/null
	cmake --build $(ENGINE_BUILD) -j $(JOBS) --target olap_engine

$(DATA_built): $(sort $(wildcard sql/extension/*.sql))
	mkdir -p $(@D)
	cat $^ > $@

.PHONY: FORCE
