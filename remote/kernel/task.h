// task.h: for the BPF program: the kernel's structures, as far as they are read. libbpf finds each field by its name
// when the program is loaded.
#pragma once

#include "kernel/protocol.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#ifdef MF_BPF_FOR_aarch64
#include "kernel/aarch64/task.h"
#else
#include "kernel/x86_64/task.h"
#endif

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
	int nr;
};

struct pid {
	unsigned level;
	struct upid numbers[1]; // one for each pid namespace, the outermost first
};

struct mm_struct {
	unsigned long start_stack;
};

struct sched_entity {
	uint64_t sum_exec_runtime;
};

struct thread_info {
	uint32_t cpu;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned flags;
	int on_cpu, pid, tgid;
	struct sched_entity se;
	struct mm_struct *mm;
	struct task_struct *group_leader, *real_parent;
	struct completion *vfork_done; // set until a child of vfork leaves its parent's memory
	struct pid *thread_pid;
	struct thread_struct thread;
};

struct bpf_iter__task {
	struct task_struct *task;
};

#pragma clang attribute pop

// Among a task's flags: it is ending, or it is a worker of io_uring's, which has no stack in the process.
enum { PF_EXITING = 0x4, PF_IO_WORKER = 0x10 };
