#include "postgres.h"

#include "lib/stringinfo.h"
#include "parser/scanner.h"
#include "utils/builtins.h"

#include "star/rename.h"
#include "star/syntax.h"

static int
compare_locations(const ListCell *left, const ListCell *right)
{
	return ((ColumnRef *) lfirst(left))->location - ((ColumnRef *) lfirst(right))->location;
}

/* In the order of the text. */
static List *
references_to(const TreeSyntax *tree, const char *name)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, tree->references)
	{
		if (strcmp(star_reference_name(lfirst(cell)), name) == 0)
			found = list_append_unique_ptr(found, lfirst(cell));
	}
	list_sort(found, compare_locations);
	return found;
}

/* The scanner leaves a NUL after the token that it has just read. */
static size_t
token_length(const char *text)
{
	core_yy_extra_type extra;
	core_yyscan_t scanner = scanner_init(text, &extra, &ScanKeywords, ScanKeywordTokens);
	core_YYSTYPE value;
	YYLTYPE location;

	core_yylex(&value, &location, scanner);

	size_t length = strlen(extra.scanbuf);

	scanner_finish(scanner);
	return length;
}

static const char *
replace_name(const char *value, List *trees, const char *old_name, const char *new_name)
{
	StringInfoData renamed;
	size_t copied = 0;
	ListCell *tree;
	ListCell *cell;

	initStringInfo(&renamed);
	foreach(tree, trees)
	{
		foreach(cell, references_to(lfirst(tree), old_name))
		{
			size_t start = lfirst_node(ColumnRef, cell)->location;

			appendBinaryStringInfo(&renamed, value + copied, (int) (start - copied));
			copied = start + token_length(value + start);
			/* Without its quotes, a name could run into the word beside it. */
			if (value[start] == '"')
				appendStringInfo(&renamed, " %s ", quote_identifier(new_name));
			else
				appendStringInfoString(&renamed, quote_identifier(new_name));
		}
	}
	appendStringInfoString(&renamed, value + copied);
	return copied > 0 ? renamed.data : value;
}

static const char *
remove_trees(const char *value, List *trees, const char *name)
{
	StringInfoData kept;
	bool removed = false;
	ListCell *cell;

	initStringInfo(&kept);
	foreach(cell, trees)
	{
		const TreeSyntax *tree = lfirst(cell);

		/* The line break ends a comment. */
		if (references_to(tree, name) == NIL)
			appendStringInfo(&kept, "%s%s", kept.len > 0 ? "\n; " : "", tree->text);
		else
		{
			ereport(NOTICE, errmsg("removing star-tree \"%s\"", tree->text));
			removed = true;
		}
	}
	if (!removed)
		return value;
	return kept.len > 0 ? kept.data : NULL;
}

const char *
star_rename_column(const char *value, const char *old_name, const char *new_name)
{
	List *trees = star_parse(value);

	return new_name != NULL ? replace_name(value, trees, old_name, new_name)
							: remove_trees(value, trees, old_name);
}
