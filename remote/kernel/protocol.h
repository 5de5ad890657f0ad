// protocol.h: the data that passes between the library and its BPF program. Both compile this file.
#pragma once

#include "arch/cpu.h"

// A plan is a small program that says which of a process's objects to copy. A step works on `variable` and on its
// operand, which is the variable `source` plus `value`.
enum mf_plan_operation {
	MF_PLAN_END,
	MF_PLAN_SET,
	MF_PLAN_ADD,
	MF_PLAN_AND,
	MF_PLAN_SHIFT_RIGHT,
	MF_PLAN_MULTIPLY,
	MF_PLAN_MIX, // by mf_mix
	// Copies `size` bytes, and as many more as the variable says, from the operand. Jumps if it cannot.
	MF_PLAN_COPY,
	// Copies `size` bytes of the list item in the variable, and moves on to the item that is linked at the
	// operand's offset. Jumps at the end of the list, or of a loop. It keeps its notes in the next two variables,
	// which start at 0.
	MF_PLAN_FOLLOW,
	MF_PLAN_FIELD, // sets the variable to the word at offset `size` of the last copy, masked by the operand
	MF_PLAN_MARK,  // passes the operand on to the library, with `size` as its owner
	MF_PLAN_IF_EQUAL,
	MF_PLAN_IF_DIFFERENT,
	MF_PLAN_IF_BELOW,
	MF_PLAN_IF_SEEN,  // whether the operand has come up before in this copy; that may be forgotten
	MF_PLAN_REMEMBER, // puts the variable into the memo, with the operand as its key
	MF_PLAN_RECALL,	  // jumps if the memo lacks the key
};

// The variables that a plan is given. The others are its own, and start with any value.
enum {
	MF_PLAN_ZERO,
	MF_PLAN_SERIAL, // keeps one program's keys in the memo apart from another's
	MF_PLAN_TIME,
	MF_PLAN_TID,
	MF_PLAN_PC,
	MF_PLAN_SP,
	MF_PLAN_THREAD_POINTER,
	MF_PLAN_RUN_TIME, // the thread's, in nanoseconds
	MF_PLAN_FIRST_FREE,
	MF_PLAN_VARIABLES = 64,
};
#define MF_PLAN_LIST_NOTES 2

struct mf_plan_step {
	uint8_t operation, variable, source;
	uint16_t target; // of a jump
	uint16_t size;
	uint64_t value;
};

// Enough for two CPythons. With more, the kernel would need over 8 kB in one piece for each process's order.
#define MF_PLAN_STEPS 500

enum mf_order_flag {
	MF_ORDER_BY_CLOCK = 1 << 0,
	MF_ORDER_STACK = 1 << 1,
	MF_ORDER_KERNEL_FRAMES = 1 << 2,
	MF_ORDER_VFORKS = 1 << 3, // the clock copies a thread also when it meets the child that the thread waits for
};

// What to copy of one process. The kernel keeps it with the process, so it never applies to another that gets the id.
struct mf_order {
	uint32_t slot, flags;
	uint64_t serial;
	struct mf_plan_step steps[MF_PLAN_STEPS];
};

#define MF_ORDER_SLOTS 4096

static inline uint64_t mf_mix(uint64_t key, uint64_t word)
{
	const uint64_t odd_multiplier = 0x9e3779b97f4a7c15;
	const unsigned half_word = 32;
	key = (key ^ word) * odd_multiplier;
	return key ^ key >> half_word;
}

// The time is mixed by itself first. Otherwise two times could differ in just the bits that two addresses differ in.
static inline uint64_t mf_sighting_key(uint64_t time, uint64_t address)
{
	return mf_mix(mf_mix(0, time), address);
}

// The memo may forget any entry, and an entry that two CPUs write at once may have the other's value.
struct mf_memo_entry {
	uint64_t key, value;
};
#define MF_MEMO_ENTRIES 16384

enum mf_loss { MF_LOSS_BUFFER_FULL, MF_LOSS_TOO_COSTLY, MF_LOSSES };

#define MF_MAX_KERNEL_FRAMES 64

struct mf_thread_facts {
	uint64_t serial, time;
	uint32_t slot;
	int32_t tid, inner_tid; // as the library's pid namespace counts, and as the thread's own does
	uint32_t cpu, is_on_cpu;
	uint32_t kernel_depth;
	uint64_t registers[MF_COPIED_WORDS];
	uint64_t kernel_frames[MF_MAX_KERNEL_FRAMES]; // innermost first; a copy has only those in use
};

#define MF_KERNEL_NAME_SIZE 256

// Mapped into the library's memory as well.
struct mf_shared {
	uint64_t namespace_level; // of the library's pid namespace
	uint64_t time;		  // the kernel's, at the last search for a thread
	uint64_t wanted_tid;
	struct mf_thread_facts found;
	char name[MF_KERNEL_NAME_SIZE];
	uint32_t losses[MF_ORDER_SLOTS][MF_LOSSES];
	struct mf_memo_entry memo[MF_MEMO_ENTRIES];
};

// A copy is a list of pieces, the facts first. It travels in parts, and those of different CPUs interleave.
struct mf_part {
	uint32_t cpu;
	uint8_t is_first, is_last, was_requested, unused;
};

enum mf_piece_kind { MF_PIECE_FACTS, MF_PIECE_STACK, MF_PIECE_OBJECT, MF_PIECE_MARK };

// Followed by its bytes, and padded to whole words.
struct mf_piece {
	uint64_t address;
	uint32_t size;
	uint16_t kind;
	uint16_t owner; // only of a mark
};

static inline uint64_t mf_piece_extent(uint64_t size)
{
	return sizeof(struct mf_piece) + ((size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1));
}

// Bounds on the time that one interrupt takes.
#define MF_MAX_COPIED_STACK (2 << 20)
#define MF_MAX_COPY_SIZE (3 << 20)
#define MF_MAX_COPY_STEPS (1 << 16)
