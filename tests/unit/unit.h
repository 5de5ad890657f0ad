// unit.h: cmocka, with the headers that it expects before it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// cmocka's own macro puts no parentheses round its arguments.
#define assert_near(value, expected, tolerance) assert_float_equal((value), (expected), (tolerance))

// cmocka 2 gives assert_in_range a new name, and warns of the old one.
#ifndef assert_int_in_range
#define assert_int_in_range assert_in_range
#endif
