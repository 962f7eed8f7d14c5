#include "postgres.h"

#include "port/pg_crc32c.h"

#include "bridge/checksum.h"
#include "bridge/varlena.h"

static pg_crc32c
checksum_of(OlapBytes bytes)
{
	pg_crc32c checksum;

	INIT_CRC32C(checksum);
	COMP_CRC32C(checksum, bytes.data, bytes.size);
	FIN_CRC32C(checksum);
	return checksum;
}

Datum
checksummed_datum(OlapBytes bytes)
{
	pg_crc32c checksum = checksum_of(bytes);
	size_t size = VARHDRSZ + bytes.size + sizeof(checksum);
	struct varlena *value = palloc(size);

	SET_VARSIZE(value, size);
	if (bytes.size > 0)
		memcpy(VARDATA(value), bytes.data, bytes.size);
	memcpy(VARDATA(value) + bytes.size, &checksum, sizeof(checksum));
	return PointerGetDatum(value);
}

bool
checksummed_bytes(Datum datum, OlapBytes *bytes)
{
	pg_crc32c stored;

	*bytes = varlena_bytes(datum);
	if (bytes->size < sizeof(stored))
		return false;
	bytes->size -= sizeof(stored);
	memcpy(&stored, bytes->data + bytes->size, sizeof(stored));
	return EQ_CRC32C(stored, checksum_of(*bytes));
}
