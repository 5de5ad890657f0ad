// pprof_schema.h: the messages of a pprof file, for its writer and its reader. docs/pprof.proto explains the fields.
#pragma once

#include "formats/protobuf.h"

// Raise it only if a field changes its meaning: readers skip new fields, but refuse a higher version.
#define PPROF_VERSION 1
#define PPROF_WARNING_PREFIX "Warning: " // of a comment

// clang-format off
#define PPROF_VALUE_TYPE(F, M) \
	F(M, 1, ONE, UINT64, type) \
	F(M, 2, ONE, UINT64, unit)
PROTOBUF_DECLARE(pprof_value_type, PPROF_VALUE_TYPE);

#define PPROF_LABEL(F, M) \
	F(M, 1, ONE, UINT64, key) \
	F(M, 2, ONE, UINT64, text)
PROTOBUF_DECLARE(pprof_label, PPROF_LABEL);

#define PPROF_SAMPLE(F, M) \
	F(M, 1, PACKED, UINT64, locations) \
	F(M, 2, PACKED, INT64, values) \
	F(M, 3, PARTS, pprof_label, labels) \
	F(M, 1000, ONE, UINT64, thread) \
	F(M, 1001, ONE, UINT32, traits) \
	F(M, 1002, ONE, UINT32, code) \
	F(M, 1003, ONE, UINT32, cause) \
	F(M, 1004, ONE, UINT64, awaited) \
	F(M, 1005, ONE, UINT64, looks) \
	F(M, 1006, ONE, UINT64, missed) \
	F(M, 1007, ONE, UINT64, dropped) \
	F(M, 1008, ONE, UINT64, gaps) \
	F(M, 1009, ONE, UINT64, in_short_waits) \
	F(M, 1010, ONE, UINT64, in_long_turns) \
	F(M, 1011, ONE, DOUBLE, longest_wait) \
	F(M, 1012, ONE, DOUBLE, longest_turn) \
	F(M, 1013, ONE, DOUBLE, longest_collection)
PROTOBUF_DECLARE(pprof_sample, PPROF_SAMPLE);

#define PPROF_MAPPING(F, M) \
	F(M, 1, ONE, UINT64, id) \
	F(M, 5, ONE, UINT64, file) \
	F(M, 6, ONE, UINT64, build_id) \
	F(M, 7, ONE, BOOL, has_functions)
PROTOBUF_DECLARE(pprof_mapping, PPROF_MAPPING);

#define PPROF_LINE(F, M) \
	F(M, 1, ONE, UINT64, function) \
	F(M, 2, ONE, INT64, number)
PROTOBUF_DECLARE(pprof_line, PPROF_LINE);

#define PPROF_LOCATION(F, M) \
	F(M, 1, ONE, UINT64, id) \
	F(M, 2, ONE, UINT64, mapping) \
	F(M, 3, ONE, UINT64, address) \
	F(M, 4, PARTS, pprof_line, lines) \
	F(M, 1000, ONE, UINT32, flags)
PROTOBUF_DECLARE(pprof_location, PPROF_LOCATION);

#define PPROF_FUNCTION(F, M) \
	F(M, 1, ONE, UINT64, id) \
	F(M, 2, ONE, UINT64, title) \
	F(M, 4, ONE, UINT64, source) \
	F(M, 1000, ONE, UINT32, category) \
	F(M, 1001, ONE, UINT32, flags) \
	F(M, 1002, ONE, BOOL, is_nameless) \
	F(M, 1003, ONE, UINT64, name) \
	F(M, 1004, ONE, UINT64, file) \
	F(M, 1005, ONE, UINT64, module) \
	F(M, 1006, ONE, UINT64, module_path) \
	F(M, 1007, ONE, UINT64, build_id) \
	F(M, 1008, ONE, UINT64, language)
PROTOBUF_DECLARE(pprof_function, PPROF_FUNCTION);

#define PPROF_COUNTS(F, M) \
	F(M, 1, ONE, UINT64, ticks) \
	F(M, 2, ONE, UINT64, samples) \
	F(M, 3, ONE, UINT64, missed) \
	F(M, 4, ONE, UINT64, dropped) \
	F(M, 5, ONE, UINT64, gaps)
PROTOBUF_DECLARE(pprof_counts, PPROF_COUNTS);

#define PPROF_CAUSE(F, M) \
	F(M, 1, ONE, UINT32, trouble) \
	F(M, 2, ONE, UINT64, reason) \
	F(M, 3, ONE, UINT64, count) \
	F(M, 4, ONE, DOUBLE, first) \
	F(M, 5, ONE, DOUBLE, last)
PROTOBUF_DECLARE(pprof_cause, PPROF_CAUSE);

#define PPROF_STATS(F, M) \
	F(M, 1, ONE, DOUBLE, seconds) \
	F(M, 2, PARTS, pprof_counts, total) \
	F(M, 3, ONE, UINT64, ticks_active) \
	F(M, 4, PARTS, pprof_counts, periods) \
	F(M, 5, ONE, UINT32, period_doublings) \
	F(M, 6, PARTS, pprof_cause, causes) \
	F(M, 7, ONE, BOOL, used_kernel) \
	F(M, 8, ONE, BOOL, used_ptrace) \
	F(M, 9, ONE, BOOL, last_was_kernel) \
	F(M, 10, ONE, UINT64, stops) \
	F(M, 11, ONE, UINT64, longest_stop_ns) \
	F(M, 12, PACKED, UINT64, stops_by_length) \
	F(M, 13, ONE, UINT64, task_looks) \
	F(M, 14, ONE, UINT64, task_samples)
PROTOBUF_DECLARE(pprof_stats, PPROF_STATS);

#define PPROF_HEADING(F, M) \
	F(M, 1, ONE, UINT32, version) \
	F(M, 2, ONE, DOUBLE, rate) \
	F(M, 3, ONE, UINT32, mode) \
	F(M, 4, ONE, BOOL, python_only) \
	F(M, 5, ONE, BOOL, infers_workers) \
	F(M, 6, ONE, BOOL, has_states) \
	F(M, 7, ONE, BOOL, has_causes) \
	F(M, 8, ONE, BOOL, is_whole_run) \
	F(M, 9, ONE, BOOL, has_process_roots) \
	F(M, 10, ONE, BOOL, has_thread_roots) \
	F(M, 11, ONE, BOOL, ran_out_of_memory) \
	F(M, 12, PARTS, pprof_stats, stats) \
	F(M, 13, PACKED, UINT64, warnings) \
	F(M, 14, ONE, BOOL, lacks_some_threads)
PROTOBUF_DECLARE(pprof_heading, PPROF_HEADING);

#define PPROF_PROCESS(F, M) \
	F(M, 1, ONE, UINT32, pid) \
	F(M, 2, ONE, UINT64, ticks) \
	F(M, 3, ONE, UINT64, host) \
	F(M, 4, ONE, UINT64, command) \
	F(M, 5, ONE, UINT64, program_path) \
	F(M, 6, ONE, UINT64, program_build_id) \
	F(M, 7, PACKED, UINT64, runtimes) \
	F(M, 8, PACKED, UINT64, languages)
PROTOBUF_DECLARE(pprof_process, PPROF_PROCESS);

#define PPROF_THREAD(F, M) \
	F(M, 1, ONE, UINT64, process) \
	F(M, 2, ONE, UINT32, tid) \
	F(M, 3, ONE, UINT64, name)
PROTOBUF_DECLARE(pprof_thread, PPROF_THREAD);

#define PPROF_ORIGINAL(F, M) \
	F(M, 1, ONE, UINT64, index) \
	F(M, 2, ONE, STRING, hexadecimal)
PROTOBUF_DECLARE(pprof_original, PPROF_ORIGINAL);

#define PPROF_PROFILE(F, M) \
	F(M, 1, PARTS, pprof_value_type, sample_types) \
	F(M, 2, PARTS, pprof_sample, samples) \
	F(M, 3, PARTS, pprof_mapping, mappings) \
	F(M, 4, PARTS, pprof_location, locations) \
	F(M, 5, PARTS, pprof_function, functions) \
	F(M, 6, MANY, STRING, strings) \
	F(M, 9, ONE, INT64, time_ns) \
	F(M, 10, ONE, INT64, duration_ns) \
	F(M, 11, PARTS, pprof_value_type, period_types) \
	F(M, 12, ONE, INT64, period) \
	F(M, 13, MANY, UINT64, comments) \
	F(M, 1000, PARTS, pprof_heading, headings) \
	F(M, 1001, PARTS, pprof_process, processes) \
	F(M, 1002, PARTS, pprof_thread, threads) \
	F(M, 1003, PARTS, pprof_sample, survey) \
	F(M, 1004, PARTS, pprof_original, originals)
PROTOBUF_DECLARE(pprof_profile, PPROF_PROFILE);
// clang-format on
