// header_hash.h: tells a module from another that has taken its place. Its header_hash is a hash of its first
// MF_HASHED_HEADER_SIZE bytes, which hold the build id. The file has the last word on it: memory may have changed hands
// since the listing.
#pragma once

#include "elf/module.h"

// For a module that has just been listed. `file_start` is where the start of its file is mapped, or 0.
void mf_module_hash_header(struct mf_module *module, uint64_t file_start);
// False if its file is not open, or has no header_hash.
bool mf_module_adopt_file_hash(struct mf_module *module);
// False if it has been unmapped since the last refresh.
bool mf_module_is_in_place(const struct mf_module *module);
// The same, and its image has no other build id than its memory.
bool mf_module_matches_its_image(const struct mf_module *module);

// A program may patch its own modules. Called before and after a refresh, these two take such a module as it is now.
void mf_modules_note_headers(struct mf_modules *modules);
void mf_modules_accept_patched_headers(struct mf_modules *modules);
