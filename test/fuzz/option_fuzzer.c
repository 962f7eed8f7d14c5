/*
 * A libFuzzer target for the option parsers. They need a backend, so this is linked into a build of
 * the extension and started by an SQL function. An input is `name=value`.
 */
#include "postgres.h"

#include "catalog/pg_attribute.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_foreign_table.h"
#include "catalog/pg_user_mapping.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "bridge/subtransaction.h"
#include "ddl/option_rules.h"

PG_FUNCTION_INFO_V1(olap_fuzz_options);

extern int LLVMFuzzerRunDriver(int* count, char*** arguments, int (*test)(const uint8*, size_t));

typedef struct Trial {
  DefElem* option;
  Oid catalog;
} Trial;

static void validate(void* state) {
  const Trial* trial = state;

  options_validate(list_make1(trial->option), trial->catalog);
}

static void try_option(char* name, char* value) {
  static const Oid catalogs[] = {ForeignTableRelationId, AttributeRelationId,
                                 ForeignServerRelationId, UserMappingRelationId};
  DefElem* option = makeDefElem(name, (Node*)makeString(value), -1);

  for (size_t i = 0; i < lengthof(catalogs); i++) {
    const ErrorData* error = try_in_subtransaction(validate, &(Trial){option, catalogs[i]});

    if (error != NULL && error->sqlerrcode == ERRCODE_INTERNAL_ERROR)
      elog(PANIC, "option %s: %s", name, error->message);
  }
}

static int try_input(const uint8* data, size_t size) {
  MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "fuzz", ALLOCSET_SMALL_SIZES);
  MemoryContext caller = MemoryContextSwitchTo(memory);
  char* name = pnstrdup((const char*)data, size);
  char* equals = strchr(name, '=');

  if (equals != NULL && pg_verifymbstr(name, (int)strlen(name), true)) {
    *equals = '\0';
    try_option(name, equals + 1);
  }
  MemoryContextSwitchTo(caller);
  MemoryContextDelete(memory);
  return 0;
}

/* Takes libFuzzer's arguments, separated by spaces. Ends the backend when it is done. */
Datum olap_fuzz_options(PG_FUNCTION_ARGS) {
  char* line = text_to_cstring(PG_GETARG_TEXT_PP(0));
  char** arguments = palloc0((strlen(line) + 2) * sizeof(char*));
  int count = 0;

  arguments[count++] = "option_fuzzer";
  for (char* word = strtok(line, " "); word != NULL; word = strtok(NULL, " "))
    arguments[count++] = word;
  PG_RETURN_INT32(LLVMFuzzerRunDriver(&count, &arguments, try_input));
}
