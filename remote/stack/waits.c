#include "stack/waits.h"

#include "base/util.h"

// clang-format off
static const char *const system_waits[] = {
	"*futex*", "*lll_*lock_wait*", "*lll_mutex_lock*", "*sem_*wait*", "*pthread_cond_*wait*", "*pthread_mutex_*lock*",
	"*pthread_rwlock_*lock*", "*pthread_barrier_wait*", "*pthread_*join*", "__timedwait*", NULL,
};
static const char *const interpreter_waits[] = {
	"PyThread_acquire_lock*", "PyCOND_*WAIT", "_PySemaphore_*Wait", "_PyParkingLot_Park", "*PyMutex_Lock*",
	"_PyRecursiveMutex_Lock*", "_PyRawMutex_Lock*", "PyEvent_Wait*", "acquire_timed", "RPyThreadAcquireLock*",
	"*PlatformMonitor::wait", "*PlatformEvent::park*", "Parker::park", "PosixSemaphore::*wait", "Monitor::wait*",
	"Monitor::IWait", NULL,
};
// The standard libraries of C++ and Rust are partly compiled into their users.
static const char *const language_waits[] = {
	"std::*condition_variable*::*wait*", "__gthread_cond_*wait", "__gthread_mutex_lock", "std::__condvar::wait*",
	"std::__atomic_futex_*wait*", "std::__atomic_futex_*::_M_load_*", "std::sys::*futex*", "std::sys::sync::*",
	"std::sync::*::Condvar::wait*", NULL,
};
// clang-format on

static const char *const system_call_stubs[] = { "syscall", "*syscall_cancel*", "__syscall_cp*", "__cp_end", NULL };

bool mf_is_wait_function(const struct mf_frame *frame)
{
	if (frame->kind != MF_FRAME_NATIVE || !frame->function || frame->flags & (MF_FRAME_KERNEL | MF_FRAME_MARKER))
		return false;
	return mf_matches_any(frame->function, frame->flags & MF_FRAME_SYSTEM	   ? system_waits :
					       frame->flags & MF_FRAME_INTERPRETER ? interpreter_waits :
										     language_waits);
}

bool mf_may_serve_wait(const struct mf_frame *frame)
{
	if (frame->flags & MF_FRAME_SIGNAL || !(frame->flags & (MF_FRAME_SYSTEM | MF_FRAME_INTERPRETER)))
		return false;
	return frame->function ? mf_matches_any(frame->function, system_call_stubs) : !frame->readable.function;
}
