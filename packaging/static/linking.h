// linking.h: how the static programs get the files and functions that take the place of a system's.
#pragma once

// After a declaration. The linker sends every call of `function` to its wrapper, if packaging.mk lists it in WRAPPED.
#define WRAPPER_OF(function) __asm__("__wrap_" #function)
#define ORIGINAL_OF(function) __asm__("__real_" #function)

// The file's bytes lie from `name` to `name`_end, where a NUL follows.
#define EMBED(name, file) \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n" #name "_end: .byte 0\n.popsection"); \
	__attribute__((visibility("hidden"))) extern const char name[], \
		name##_end[] // NOLINT(bugprone-macro-parentheses)
