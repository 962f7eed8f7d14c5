/* Cutting a column's values into terms, for a segment that is being sealed. */
#pragma once

#include "terms/column.h"

/* Serves OLAP_REQUEST_TERMS. The answer lies in the current memory context. */
extern void terms_extract(const TermColumn *column, OlapExtractTerms *request);
