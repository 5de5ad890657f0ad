#include "jit/advice.h"

#define PID "PID"

struct mf_known_jit {
	const char *const *modules, *const *functions; // patterns
	const char *advice[MF_ADVICE_KINDS];	       // NULL where there is none
};

static const struct mf_known_jit known_jits[] = {
	{
		(const char *const[]){ "node", "nodejs", "libnode.so*", NULL },
		(const char *const[]){ NULL },
		{
			[MF_ADVICE_NO_MAP] =
				"Node.js has written no map of its code, so stacks end at JavaScript: start it with "
				"--perf-basic-prof, and with --interpreted-frames-native-stack to name interpreted functions",
		},
	},
	{
		(const char *const[]){ "libjvm.so", NULL },
		(const char *const[]){ "* *.*(*)", NULL },
		{
			[MF_ADVICE_NO_MAP] =
				"the JVM has written no map of its code, so stacks end at Java: run `jcmd PID Compiler.perfmap` "
				"(JDK 16 or later); it must have been started with -XX:+PreserveFramePointer",
			[MF_ADVICE_NOT_IN_MAP] =
				"the JVM has compiled code since it wrote its map: run `jcmd PID Compiler.perfmap` again",
			[MF_ADVICE_NO_FRAME_POINTER] =
				"a stack ends in Java code that has no frame pointer, as most will unless the JVM was "
				"started with -XX:+PreserveFramePointer",
		},
	},
};

const struct mf_known_jit *mf_recognise_jit(const struct mf_module *module)
{
	MF_EACH_IN(jit, known_jits)
		if (mf_matches_any(module->file->name, jit->modules))
			return jit;
	return NULL;
}

bool mf_is_compiled_function(const struct mf_known_jit *jit, const char *name)
{
	return mf_matches_any(name, jit->functions);
}

void mf_advise(const struct mf_known_jit *jit, enum mf_advice advice, struct mf_modules *modules)
{
	// With the pid filled in, a command can be pasted as it is.
	const char *text = jit->advice[advice];
	const char *pid = text ? strstr(text, PID) : NULL;
	if (pid)
		mf_notice(modules->notices, "%.*s%d%s", (int)(pid - text), text, modules->target->pid,
			  pid + strlen(PID));
	else if (text)
		mf_notice(modules->notices, "%s", text);
}

// PyTorch has other generators too, so the notice cannot say whose the code is.
void mf_advise_on_nameless_kernel(struct mf_modules *modules, uint64_t caller)
{
	static const char *const hosts_of_onednn[] = { "libdnnl*.so*", "libtorch_cpu.so*", NULL };
	const struct mf_module *module = mf_modules_find(modules, caller);
	if (module && mf_matches_any(module->file->name, hosts_of_onednn))
		mf_notice(modules->notices,
			  "%s calls generated code that has no name; oneDNN names its kernels if the program is "
			  "started with ONEDNN_JIT_PROFILE=2",
			  module->file->name);
}
