// header_hash.h: tells a module from another module that was later mapped at the same address. A module's header hash
// covers its first MF_HASHED_HEADER_SIZE bytes, which hold the build id. The hash of the file is preferred to the hash
// of the memory, which may have changed hands since the mappings were listed.
#pragma once

#include "elf/module.h"

// For a module that has just been mapped. `file_start` is where the start of its file is mapped, or 0.
void mf_module_expect_header(struct mf_module *module, uint64_t file_start);
// Reads that header, unless it has been read.
void mf_module_hash_header(struct mf_module *module);
// False if the module's file is not open, has no header hash, or its start is not mapped.
bool mf_module_adopt_file_hash(struct mf_module *module);
// False if the module has been unmapped since the last refresh.
bool mf_module_is_in_place(const struct mf_module *module);
// As mf_module_is_in_place, but also false if the module's image and its memory have different build ids.
bool mf_module_matches_its_image(const struct mf_module *module);

// A program may patch the headers of its own modules. Call these two before and after a refresh: a changed header that
// is the same both times can become the module's new header hash.
void mf_modules_note_headers(struct mf_modules *modules);
void mf_modules_accept_patched_headers(struct mf_modules *modules);
