/* What the catalogs say of collations and of the database's locale. */
#pragma once

/* True if values are equal just when their bytes are, as also with no collation. */
extern bool collation_compares_bytes(Oid collation);

extern bool default_collation_is_libc(void);

/* All that decides the default collation, as a text to compare with that of another database. */
extern const char *database_locale(void);
