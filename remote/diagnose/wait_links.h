// wait_links.h: finds all who could end each wait of the stalled processes. A process that is not among those, because
// it runs or was not dumped, may do anything.
#pragma once

#include "diagnose/wait_graph.h"

// Builds the graph's net. False if there can be no cycle, and the net is then unfinished.
bool mf_link_waits(struct mf_wait_graph *graph);
