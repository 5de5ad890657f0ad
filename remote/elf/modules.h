// modules.h: which file's code is where in the target.
#pragma once

#include "elf/module.h"

// Lists the target's mappings anew. Sets `code_removed` if what was known of an address may now be wrong.
struct mf_error *mf_modules_refresh(struct mf_modules *modules, bool *code_removed);
void mf_modules_free(struct mf_modules *modules);
struct mf_module *mf_modules_find(const struct mf_modules *modules, uint64_t address);
// The executable's module, or NULL.
struct mf_module *mf_modules_main(const struct mf_modules *modules);
// The address of a function or variable of the C library's, or 0.
uint64_t mf_modules_c_symbol(struct mf_modules *modules, const char *symbol);
// Whether `address` is in the few instructions where the executable, or its dynamic linker, starts.
bool mf_modules_is_entry_code(const struct mf_modules *modules, uint64_t address);

// Opens the file and works out the bias. False if the file is not ELF, or cannot be read.
bool mf_module_load(struct mf_module *module);
// Whether the module could not be loaded when it was wanted, now or since the last call, because it had been unmapped.
bool mf_module_was_missed(struct mf_module *module);
// The extent of the function at `address`, by its unwind information, in target addresses. Empty if unknown.
struct mf_span mf_module_function_span(struct mf_module *module, uint64_t address);
// Whether any segment of the module's file, code or data, is loaded at `address`.
bool mf_module_has_address(struct mf_module *module, uint64_t address);
// Where a symbol is in the target. Empty at 0 if the module does not define it.
struct mf_span mf_module_symbol(struct mf_module *module, const char *name);
