// remarks.h: findings in sentences. Each is to be freed, is not escaped, and is "" if there is nothing to say.
#pragma once

#include "analysis/findings.h"

// "3 workers, busy 50% (set aside: 1 idle process, accept loops)".
char *remark_on_load(const struct findings *findings);
// "Tasks: 52.0 awaiting on average (set aside: 3.0 idle)".
char *remark_on_tasks(const struct findings *findings);
// "GIL held 98% of the time, 3.0 threads wait; held by crunch (app.py:12) 80%".
char *remark_on_gil(const struct findings *findings);
// "Garbage collection 12% of busy time; longest pause 85 ms, in build (app.py:10)".
char *remark_on_collections(const struct findings *findings);
// "Event loop stalled for up to 205 ms by crunch (app.py:20)".
char *remark_on_stalls(const struct findings *findings);
// "Threads that were ready to run got a CPU only 25% of the time".
char *remark_on_crowding(const struct findings *findings);
// On what was set aside, and may yet be the cause.
char *remark_on_doubts(const struct findings *findings);
// That much of the time is in Java methods whose inlined calls cannot be seen.
char *remark_on_inlining(const struct findings *findings);
// That installed code stands in for the user's.
char *remark_on_stand_ins(const struct findings *findings);
