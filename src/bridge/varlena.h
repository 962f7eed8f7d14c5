/* The contents of variable-length datums. */
#pragma once

#include "fmgr.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#include "engine/olap_engine.h"

/* Borrows from the datum, or from a detoasted copy in the current memory context. */
static inline OlapBytes
varlena_bytes(Datum datum)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);

	if (VARATT_IS_COMPRESSED(value) || VARATT_IS_EXTERNAL(value))
		value = pg_detoast_datum_packed(value);
	return (OlapBytes){VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

static inline Datum
varlena_from_bytes(OlapBytes bytes)
{
	struct varlena *value = palloc(VARHDRSZ + bytes.size);

	SET_VARSIZE(value, VARHDRSZ + bytes.size);
	if (bytes.size > 0)
		memcpy(VARDATA(value), bytes.data, bytes.size);
	return PointerGetDatum(value);
}
