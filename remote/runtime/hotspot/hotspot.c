#include "runtime/hotspot/hotspot.h"

#include "runtime/hotspot/blobs.h"
#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/methods.h"

#include <inttypes.h>

// The tables say neither how the interpreter lays out its frames nor how numbers are packed.
enum { OLDEST_JDK = 8, NEWEST_JDK = 25 };

// As they are mangled.
static const char *const plumbing[] = {
	"_ZN9JavaCalls*",
	"_ZN2os20os_exception_wrapper*",
	"_ZL*jni_invoke_*",
	"jni_Call*",
	"_ZL*thread_native_entry*",
	"_ZL10java_start*",
	"_ZL12thread_entry*",
	"_ZN6Thread8call_run*",
	"_ZN10JavaThread3run*",
	"_ZN10JavaThread17thread_main_inner*",
	NULL,
};

static uint64_t find_export(void *module, const char *symbol)
{
	return mf_module_symbol(module, symbol).start;
}

// JDK 8 gives HotSpot's own version, in which 25.472 means 8u472.
static struct mf_error *read_version(struct mf_jvm *jvm, struct mf_jvm_reader *reader)
{
	bool is_oldest = mf_jvm_has(reader, MF_JVM_ONLY_HEAP);
	unsigned major = (unsigned)mf_jvm_get(reader, 0, MF_JVM_MAJOR);
	unsigned minor = (unsigned)mf_jvm_get(reader, 0, MF_JVM_MINOR);
	unsigned update = is_oldest ? minor : (unsigned)mf_jvm_get(reader, 0, MF_JVM_UPDATE);
	jvm->layout.version = is_oldest ? OLDEST_JDK : major;
	if (jvm->layout.version < OLDEST_JDK || jvm->layout.version > NEWEST_JDK)
		return mf_error_new(MF_UNSUPPORTED, "it is of JDK %u, and we know %d to %d", major, OLDEST_JDK,
				    NEWEST_JDK);
	jvm->runtime.info.version =
		mf_pool_format(jvm->strings, "%u.%u.%u", jvm->layout.version, is_oldest ? 0 : minor, update);
	return jvm->runtime.info.version ? NULL : mf_error_no_memory();
}

static struct mf_error *describe(struct mf_jvm *jvm)
{
	struct mf_module *module = jvm->runtime.module;
	if (!mf_jvm_step)
		return mf_error_new(MF_UNSUPPORTED, "we do not know its frames on " MF_CPU_NAME);
	if (!mf_module_load(module))
		return mf_error_new(MF_UNSUPPORTED, "that file cannot be read");
	mf_file_seek_symbols(module->file, mf_jvm_symbols);
	struct mf_jvm_reader reader = mf_jvm_read_present(jvm);
	struct mf_error *error =
		mf_jvm_read_layout(reader.memory, (struct mf_jvm_exports){ find_export, module }, &jvm->layout);
	if (error)
		return error;
	if (!mf_code_cache_read(&reader, &jvm->code_cache))
		return mf_error_new(MF_GONE, "the JVM has not started");
	return read_version(jvm, &reader);
}

static void detach(struct mf_runtime *runtime)
{
	struct mf_jvm *jvm = (struct mf_jvm *)runtime;
	mf_jvm_forget_blobs(jvm);
	mf_jvm_forget_methods(jvm);
	mf_witnessing_free(&jvm->witnessing);
	mf_jvm_threads_free(&jvm->threads);
	mf_snapshot_free(&jvm->present);
	mf_code_cache_free(&jvm->code_cache);
	free(jvm);
}

static struct mf_error *attach(struct mf_runtime_context context, struct mf_module *module, struct mf_runtime **ret)
{
	struct mf_jvm *jvm = mf_malloc(sizeof *jvm);
	if (!jvm)
		return mf_error_no_memory();
	*jvm = (struct mf_jvm){
		.runtime = { &mf_hotspot_ops, { "hotspot", "HotSpot", .language = MF_JAVA }, module },
		.target = context.modules->target,
		.strings = context.strings,
	};
	struct mf_error *error = describe(jvm);
	bool is_unknown = error && mf_error_kind(error) == MF_UNSUPPORTED;
	mf_code_map_leave_to_runtime(context.code_map, is_unknown ? NULL : module);
	if (!error) {
		mf_log(&context.modules->notices->log, "HotSpot: %zu heaps of code; interpreter at %#" PRIx64,
		       jvm->code_cache.heaps.count, jvm->code_cache.interpreter.start);
		*ret = &jvm->runtime;
		return NULL;
	}
	detach(&jvm->runtime);
	if (!is_unknown)
		return error;
	struct mf_error *notice = mf_error_new(MF_UNSUPPORTED, "Java frames cannot be read from the JVM in %s: %s",
					       module->file->path, mf_error_message(error));
	mf_error_free(error);
	return notice;
}

static void prepare(struct mf_runtime *runtime, bool threads_changed)
{
	struct mf_jvm *jvm = (struct mf_jvm *)runtime;
	struct mf_jvm_reader present = mf_jvm_read_present(jvm);
	mf_jvm_threads_refresh(&jvm->threads, present, threads_changed);
	mf_jvm_unloading_watch(&jvm->unloading, present);
	mf_jvm_trim_blobs(jvm);
}

static void *create_copy(void)
{
	return mf_calloc(1, sizeof(struct mf_jvm_copy));
}

static void destroy_copy(void *opaque)
{
	struct mf_jvm_copy *copy = opaque;
	mf_vec_free(&copy->anchors);
	free(copy);
}

static void copy_thread(struct mf_runtime *runtime, const struct mf_captured_thread *thread,
			struct mf_snapshot *snapshot, void *opaque)
{
	struct mf_jvm *jvm = (struct mf_jvm *)runtime;
	struct mf_jvm_copy *ret = opaque;
	jvm->instants++;
	ret->time = !jvm->target->is_running ? UINT64_MAX : snapshot->taken_at ? snapshot->taken_at : mf_now();
	ret->may_be_misnamed = false;
	mf_jvm_copy_thread(&jvm->threads, &(struct mf_jvm_reader){ &jvm->layout, snapshot, false }, &thread->position,
			   ret);
}

static void write_plan(struct mf_runtime *runtime, struct mf_plan *plan)
{
	mf_jvm_plan_anchor(&((struct mf_jvm *)runtime)->threads, plan);
}

static bool claims_code(const struct mf_runtime *runtime, uint64_t address)
{
	return mf_code_cache_heap(&((const struct mf_jvm *)runtime)->code_cache, address) ||
	       mf_span_holds(runtime->module->mapping.span, address);
}

static enum mf_unwind_status step(struct mf_runtime *runtime, void *opaque, const struct mf_frame_step *step)
{
	struct mf_jvm *jvm = (struct mf_jvm *)runtime;
	struct mf_jvm_copy *copy = opaque;
	jvm->sure_after = 0;
	enum mf_unwind_status status = mf_jvm_step(jvm, copy, step);
	copy->may_be_misnamed |= copy->time < jvm->sure_after;
	return status;
}

static mf_doubts judge_walk(const void *opaque, const struct mf_native_stack *native)
{
	const struct mf_jvm_copy *copy = opaque;
	return (copy->may_be_misnamed ? MF_DOUBT_JAVA_CODE_REPLACED : 0) |
	       (copy->missed_anchor && mf_had_trouble(native, MF_UNWIND_NO_INFO) ? MF_DOUBT_MISSED_ANCHOR : 0);
}

static void list_anchors(struct mf_runtime *runtime, void *opaque, struct mf_anchors *ret)
{
	const struct mf_jvm_copy *copy = opaque;
	ret->are_stepped_by_runtime = ret->may_grow = true;
	MF_EACH(anchor, &copy->anchors)
		if (!mf_vec_push(&ret->addresses, anchor->sp))
			return;
}

static enum mf_role role(struct mf_runtime *runtime, struct mf_module *module, uint64_t address)
{
	if (module->file != runtime->module->file)
		return MF_ROLE_FOREIGN;
	const struct mf_symbol *symbol = mf_file_find_function(module->file, address - module->bias);
	if (!symbol)
		return MF_ROLE_OPAQUE;
	return mf_matches_any(symbol->name, plumbing) ? MF_ROLE_PLUMBING : MF_ROLE_WORK;
}

const struct mf_runtime_ops mf_hotspot_ops = {
	.library = "libjvm.so",
	.attach = attach,
	.detach = detach,
	.prepare = prepare,
	.create_copy = create_copy,
	.destroy_copy = destroy_copy,
	.copy = copy_thread,
	.write_plan = write_plan,
	.hooks = { .step = step, .claims_code = claims_code, .list_anchors = list_anchors },
	.judge_walk = judge_walk,
	.role = role,
};
