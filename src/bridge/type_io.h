/*
 * A value through its type's own functions, shielded from the session's settings: the binary form
 * in the database's encoding if there is one, otherwise the text. A reg* value is kept as its OID
 * for the database that wrote it, and as its qualified name for any other.
 */
#pragma once

#include "lib/stringinfo.h"

#include "engine/olap_engine.h"

typedef struct TypeIo TypeIo;

extern TypeIo *type_io_create(Oid type);
extern OlapBytes type_io_write(TypeIo *io, Datum datum);
extern Datum type_io_read(TypeIo *io, StringInfo buffer);
