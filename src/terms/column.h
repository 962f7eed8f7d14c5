/* Which term indexes a column can have, and how its values are cut into terms. */
#pragma once

#include "catalog/pg_attribute.h"
#include "nodes/pg_list.h"

#include "engine/olap_engine.h"

#define OPTION_TEXT_CONFIG "text_config"
#define DEFAULT_TEXT_CONFIG "english"

typedef struct TermColumn
{
	Oid type;        /* never a domain */
	uint32 possible; /* the term indexes that it could have */
	uint32 indexes;  /* those that it has */
	Oid text_config; /* of a column of text */
	uint32 version;  /* see OlapColumn.term_version */
} TermColumn;

/*
 * Raises no error for an index that the column cannot have, but leaves it out. An array's inverted
 * index is asked for as OLAP_INDEX_INVERTED, and given as OLAP_INDEX_ELEMENTS.
 */
extern TermColumn term_column_describe(Form_pg_attribute attribute, uint32 requested,
									   List *config_name);
