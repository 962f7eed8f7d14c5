#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation_d.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "bridge/locales.h"

bool
collation_compares_bytes(Oid collation)
{
	return !OidIsValid(collation) || collation == DEFAULT_COLLATION_OID ||
		   get_collation_isdeterministic(collation);
}

bool
default_collation_is_libc(void)
{
	return database_locale()[0] == COLLPROVIDER_LIBC;
}

const char *
database_locale(void)
{
	static const AttrNumber columns[] = {
		Anum_pg_database_datcollate,
		Anum_pg_database_datctype,
#if PG_VERSION_NUM >= 170000
		Anum_pg_database_datlocale,
#else
		Anum_pg_database_daticulocale,
#endif
	};
	HeapTuple row = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	char *locale = psprintf("%c", ((Form_pg_database) GETSTRUCT(row))->datlocprovider);

	for (size_t i = 0; i < lengthof(columns); i++)
	{
		bool isnull;
		Datum field = SysCacheGetAttr(DATABASEOID, row, columns[i], &isnull);

		locale = psprintf("%s %s", locale, isnull ? "" : TextDatumGetCString(field));
	}
	ReleaseSysCache(row);
	return locale;
}
