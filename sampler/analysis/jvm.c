#include "analysis/jvm.h"

#include "common/text.h"

// The names are of JDK 8 to 25. Some lists have both a caller and its callee, since a tail call leaves only one.
// clang-format off
static const char *const waits_for_collection[] = {
	"JVM_GC", "*Heap::collect", "*Heap::try_collect*", "[XZ]PageAllocator::alloc_page_stall",
	"Shenandoah*::handle_alloc_failure", "ShenandoahPacer::*", "GC*ocker::stall_until_clear", NULL,
};
// All that these ask of the VM thread is a collection. Their other waits may be for a thread that allocates too.
static const char *const allocations[] = {
	"MemAllocator::*", "*::mem_allocate*", "*Heap::attempt_allocation*", "*::satisfy_failed_metadata_allocation", NULL,
};
static const char *const requests_to_vm_thread[] = { "VMThread::execute", "VMThread::wait_until_executed", NULL };
static const char *const safepoints[] = { "SafepointSynchronize::block", NULL };
static const char *const compilations[] = { "CompileBroker::invoke_compiler_on_method", NULL };
// The VM thread and the collector's workers have other jobs too, such as a heap dump, so their roots are not here.
static const char *const collections[] = {
	"VM_*Collect*::doit", "*Heap::do_collection*", "*Heap::do_full_collection", "*Heap::collect_at_safepoint",
	"*::satisfy_failed_allocation", "*RefProc*Task*::work",
	// Parallel
	"VM_ParallelGC*::doit", "PSScavenge::*", "PSParallelCompact::*", "PSPromotionManager::*", "ParCompactionManager::*",
	"*RootsTask::*", "Steal*Task::do_it", "*CompactionTask::*", "PSAdjustTask::work",
	// G1 and CMS
	"VM_G1Pause*::doit", "VM_CGC_Operation::doit", "VM_CMS_*::doit", "G1*Task*::work", "G1ConcurrentMark*",
	"G1ConcurrentRefine*", "ConcurrentG1RefineThread::*", "ConcurrentMark*Thread::*", "CM*Task::work", "ParNewGenTask::work",
	// ZGC and Shenandoah
	"VM_[XZ]Operation::doit", "[XZ]Driver*", "[XZ]Mark*", "[XZ]Relocat*", "ZRemembered*",
	"Shenandoah*GC::*", "Shenandoah*Task*::work", NULL,
};
static const char *const other_tasks_of_collectors[] = { "*Pre[Tt]ouch*", "*Verif*", NULL };
// clang-format on

static bool is_among(const struct judged_stack *stack, size_t depth, const char *const *names)
{
	const struct function *function = stack->frames[depth]->function;
	return function->category == CATEGORY_MACHINE && text_matches_any(function->name, names);
}

// The depth of the JVM's next frame with one of the names, or the stack's depth.
static size_t find(const struct judged_stack *stack, size_t depth, const char *const *names)
{
	while (depth < stack->depth && !is_among(stack, depth, names))
		depth++;
	return depth;
}

static enum jvm_activity activity_of_own_thread(const struct judged_stack *stack)
{
	if (find(stack, 0, compilations) < stack->depth)
		return JVM_COMPILES;
	size_t collection = find(stack, 0, collections);
	return collection < stack->depth && !is_among(stack, collection, other_tasks_of_collectors) ? JVM_COLLECTS :
												      JVM_UNKNOWN;
}

static enum jvm_activity reason_for_wait(const struct judged_stack *stack, size_t first)
{
	if (find(stack, first, waits_for_collection) < stack->depth ||
	    find(stack, find(stack, first, allocations), requests_to_vm_thread) < stack->depth)
		return JVM_AWAITS_COLLECTOR;
	return find(stack, first, safepoints) < stack->depth ? JVM_AT_SAFEPOINT : JVM_UNKNOWN;
}

enum jvm_activity jvm_activity_of(const struct judged_stack *stack)
{
	size_t end_of_program = stack->depth;
	while (end_of_program && !is_python_at(stack, end_of_program - 1) &&
	       !is_other_language_at(stack, end_of_program - 1))
		end_of_program--;
	if (!(stack->state->traits & TRAIT_WAITING))
		return end_of_program ? JVM_UNKNOWN : activity_of_own_thread(stack);
	return end_of_program && stack->state->cause == MF_CAUSE_LOCK ? reason_for_wait(stack, end_of_program) :
									JVM_UNKNOWN;
}

const char *jvm_describe(enum jvm_activity activity, bool is_often)
{
	static const char *const wordings[] = {
		[JVM_AWAITS_COLLECTOR] = "waits for the JVM's garbage collector",
		[JVM_AT_SAFEPOINT] = "is paused by the JVM at a safepoint",
		[JVM_COLLECTS] = "collects garbage",
		[JVM_COMPILES] = "compiles Java code",
	};
	return is_often && activity == JVM_AT_SAFEPOINT ? "pauses by the JVM at a safepoint" : wordings[activity];
}

bool jvm_is_body_of_native_method(const struct function *function)
{
	static const char *const names[] = { "Java_*", "JVM_*", "Unsafe_*", NULL };
	return (function->category == CATEGORY_NATIVE && function->module) || text_matches_any(function->name, names);
}
