#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"

#include "store/as_owner.h"

void
work_as_owner(Relation relation, const Table *table, void (*work)(void *, Relation, const Table *),
			  void *state)
{
	Oid user;
	int security;
	int settings_level = NewGUCNestLevel();

	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(table->owner, security | SECURITY_RESTRICTED_OPERATION);
	work(state, relation, table);
	AtEOXact_GUC(false, settings_level);
	SetUserIdAndSecContext(user, security);
}
