// Compiled into the seed of the fuzzer for CPython's tables. It has them as bare words, so that it needs no headers.
void *PyType_GenericNew(void *self);

#define FUNCTION(name) \
	static __attribute__((noinline)) void *name(void *self) \
	{ \
		return (char *)PyType_GenericNew(self) + __LINE__; \
	}

FUNCTION(take)
FUNCTION(get)
FUNCTION(add)
FUNCTION(release)
FUNCTION(spin)

static void *stub(void *self)
{
	return spin(self);
}

#define NUMBER(value) ((void *)(value))

// clang-format off
void *methods[] = { "take", take, NUMBER(4), 0, "__enter__", take, NUMBER(4), 0, "stub", stub, NUMBER(8), 0, 0, 0, 0, 0 };
void *getsets[] = { "size", get, 0, 0, 0, 0, 0, 0, 0, 0 };
void *numbers[39] = { add };
void *base[51] = { NUMBER(1), 0, 0, "shop.Base", [6] = release, [12] = numbers, [29] = methods, [31] = getsets };
void *derived[51] = { NUMBER(1), 0, 0, "shop.Derived", [6] = release, [32] = base, [39] = PyType_GenericNew };
void *slots[] = { NUMBER(7), add, NUMBER(48), base, NUMBER(64), methods, 0, 0 };
void *spec[] = { "_shop.Heap", NUMBER(16), 0, slots };
void *functions[] = { "spin", spin, NUMBER(1), 0, 0, 0, 0, 0 };
void *module[] = { NUMBER(1), 0, 0, 0, 0, "shop", 0, 0, functions };
// clang-format on
