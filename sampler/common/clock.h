// clock.h: the present time, and units of time.
#pragma once

#define NS_PER_SECOND 1e9
#define US_PER_SECOND 1e6
#define MS_PER_SECOND 1000
#define NS_PER_US 1000

// In seconds, from an arbitrary start.
double clock_now(void);
// Seconds that the calling thread has run.
double clock_cpu_time(void);
