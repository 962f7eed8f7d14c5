/* Raising what the engine reports. */
#pragma once

#include "engine/olap_engine.h"

/* Raises the error with its SQLSTATE and hint. Only after the engine's call has returned. */
extern void raise_engine_error(const OlapError *error) __attribute__((noreturn));
