/* At execution: PostgreSQL's expressions become the engine's. A Var is input `varattno - 1`. */
#pragma once

#include "engine/olap_engine.h"
#include "nodes/execnodes.h"
#include "terms/column.h"

/* Serves one job. It and all that it returns live in the memory context of its creation. */
typedef struct OlapTranslator OlapTranslator;

/*
 * Parameters are read from `econtext`, so a rescan needs a new translator. Without `has_rows`, as
 * when a table has no segments, no InitPlan or user's function is run ahead of need.
 */
extern OlapTranslator *olap_translator_create(ExprContext *econtext, bool has_rows);

/* For an expression or a set-returning call that was not refused. It is not modified. */
extern const OlapExpr *olap_translate(OlapTranslator *translator, Expr *expr);
extern OlapExprList olap_translate_list(OlapTranslator *translator, List *expressions);

/* The canonical form (see canonical.h) of a translated value of that type. */
extern const OlapExpr *olap_translate_canonical(OlapTranslator *translator, const OlapExpr *value,
												Oid type);

/*
 * For conditions that must all hold, in the order of their evaluation. The result may have more
 * items, implied bounds that let a scan prune, or fewer; an item may be a constant.
 */
extern OlapExprList olap_translate_filters(OlapTranslator *translator, List *conditions);

/* The same for a scan, whose term indexes may serve. `columns` has an entry for each input. */
extern OlapExprList olap_translate_scan_filters(OlapTranslator *translator, List *conditions,
												const TermColumn *columns);

/* The value of an expression without inputs, such as a LIMIT. Its errors are raised. */
extern Datum olap_evaluate_now(OlapTranslator *translator, Expr *expr, bool *isnull);

/* Serves OLAP_REQUEST_EVALUATE. The answer lies in the current memory context. */
extern void olap_serve_evaluate(OlapTranslator *translator, OlapEvaluate *request);
