// kin.h: how dumps are related: as two dumps of one process, as parent and child, as a rank and its workers.
#pragma once

#include "merge/members.h"

// Gives each process's latest dump, by host and id, with its relatives filled in. Workers inherit their rank, and get a
// leader. A shell or launcher that only passes a rank on loses it.
member_list kin_relate(const member_list *dumps);
// Among the result of kin_relate; NULL if there is no dump of that process.
struct member *kin_find(const member_list *processes, const char *host, pid_t pid);
