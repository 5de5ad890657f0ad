#include "runtime/cpython/state.h"

void mf_cpython_look(struct mf_cpython *python)
{
	if (python->looked_this_round)
		return;
	python->looked_this_round = true;
	mf_tstates_refresh(&python->tstates, python->modules->target);
	mf_thread_names_forget(&python->names);
}
