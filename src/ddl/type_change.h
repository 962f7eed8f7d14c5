/* Changes to the types of olap tables' columns, which PostgreSQL makes without looking at them. */
#pragma once

/* Raises an error if an olap table stores the type, at any depth. `change` completes "cannot". */
extern void refuse_if_type_is_stored(Oid type, const char *change);

/* Checks the stored values of a domain against its constraints. */
extern void validate_domain(Oid domain);
