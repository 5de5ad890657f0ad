// task.h: for the BPF program: where x86-64 Linux keeps a thread's pointer.
#pragma once

struct thread_struct {
	unsigned long fsbase;
} __attribute__((preserve_access_index));

#define THREAD_POINTER_OF(thread) ((thread).fsbase)
