/* Host functions: the parts of expressions that PostgreSQL computes when the engine asks. */
#pragma once

#include "pgtime.h"

#include "expression/translator.h"

/*
 * Numbers a function that computes `node` from the values of `args`, which are parts of it and
 * cover its inputs. The engine may pass further arguments. Nothing is compiled until it is called.
 */
extern int add_host_function(OlapTranslator *translator, Node *node, List *args);

/* Numbers a function that lists a zone's periods, as OlapGrain describes. */
extern int add_zone_function(OlapTranslator *translator, const pg_tz *zone);

/* An OLAP_EXPR_CALL for the node, of its inputs and of the parts that the engine can compute. */
extern OlapExpr *translate_as_call(OlapTranslator *translator, Node *node);
