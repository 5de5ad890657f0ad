// task.h: for the BPF program: where aarch64 Linux keeps a thread's pointer.
#pragma once

struct thread_struct {
	struct {
		unsigned long tp_value;
	} __attribute__((preserve_access_index)) uw;
} __attribute__((preserve_access_index));

#define THREAD_POINTER_OF(thread) ((thread).uw.tp_value)
