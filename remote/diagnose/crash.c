#include "diagnose/crash.h"

#include "arch/faults.h"
#include "arch/syscalls.h"
#include "elf/modules.h"

#include <signal.h>

#define MAX_MESSAGE_SIZE (4 * MF_KIB)

// The executable, if it was linked statically.
static struct mf_module *find_c_library(const struct mf_modules *modules)
{
	static const char *const names[] = { "libc.so*", "libc-[0-9]*", "ld-musl*", NULL };
	MF_EACH(mapped, &modules->mapped)
		if (mf_matches_any(mapped->module->file->name, names))
			return mapped->module;
	return mf_modules_main(modules);
}

// __abort_msg points to a mapping that starts with its own size, which the text follows.
const char *mf_read_abort_message(struct mf_program *program, struct mf_pool *texts)
{
	struct mf_target *target = program->target;
	struct mf_module *library = find_c_library(&program->modules);
	uint64_t symbol = library ? mf_module_symbol(library, "__abort_msg").start : 0;
	uint64_t record;
	uint32_t size;
	if (!symbol || !mf_target_read(target, symbol, &record, sizeof record) || !record ||
	    !mf_target_read(target, record, &size, sizeof size) || size <= sizeof size)
		return NULL;
	char text[MAX_MESSAGE_SIZE];
	struct mf_read read = { record + sizeof size, MF_MIN(size - sizeof size, sizeof text), .buffer = text };
	target->ops->read(target, &read, 1);
	size_t length = strnlen(text, read.done);
	while (length && text[length - 1] == '\n')
		length--;
	return length ? mf_pool_bytes(texts, text, length) : NULL;
}

static bool has_just_sent_signal(const struct mf_position *position)
{
	long call = position->left_syscall;
	return position->leaves_syscall && (call == SYS_tgkill || call == SYS_tkill || call == SYS_kill);
}

static bool read_fault_address(struct mf_target *target, const struct mf_native_stack *stack,
			       const struct mf_native_frame *signal, uint64_t *ret)
{
	const struct mf_native_frame *interrupted = signal + 1;
	uint64_t code;
	if (interrupted == stack->frames.items + stack->frames.count ||
	    !mf_target_read(target, interrupted->pc, &code, sizeof code))
		code = 0;
	mcontext_t context;
	return mf_target_read(target, signal->sp + MF_SIGNAL_CONTEXT_OFFSET + offsetof(ucontext_t, uc_mcontext),
			      &context, sizeof context) &&
	       mf_context_fault_address(&context, code, ret);
}

void mf_recover_fault_address(struct mf_target *target, const struct mf_instant *instant, struct mf_thread *thread)
{
	if ((thread->signal != SIGSEGV && thread->signal != SIGBUS) || thread->has_fault_address ||
	    !has_just_sent_signal(&instant->thread.position))
		return;
	MF_EACH(frame, &instant->native.frames) {
		if (frame->signal && !frame->guessed)
			thread->has_fault_address =
				read_fault_address(target, &instant->native, frame, &thread->fault_address);
		// Only the innermost handler counts, and a gap may hide it.
		if (frame->signal || frame->gap_after)
			return;
	}
}
