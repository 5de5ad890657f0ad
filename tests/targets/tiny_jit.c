// tiny_jit WAY [CROWD]: compiles and runs what its input asks for, among CROWD other functions on either side.
//   run NAME   announces NAME at the one address, and waits under it for the next line
//   silent     likewise, but announces nothing
//   churn      forever, at that address: "small" calls from_small, and "large", whose frame is, from_large
//   repeat     forever, at that address: "repeated" calls a function that does nothing
//   wander N   announces N functions at ever new addresses, then says so
#include "tiny_jit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define FRAME __attribute__((noinline)) static
#define AFTER_CALL() __asm__ volatile("" ::: "memory")
#define SMALL_FRAME 16
#define LARGE_FRAME 96
#define LINE_SIZE 64
#define SPIN_COUNT 100000

static const struct way *way;
static char command[LINE_SIZE];

#ifdef __aarch64__
static void write_code(struct function *function, unsigned char frame_size)
{
	// clang-format off
	const uint32_t code[CODE_SIZE / sizeof(uint32_t)] = {
		0xa9bf7bfd,						// stp x29, x30, [sp, #-16]!
		way->keeps_frame_pointer ? 0x910003fd : 0xaa0003fd,	// mov x29, sp or x0
		0xd10003ff | (uint32_t)frame_size << 10,		// sub sp, sp, #size
		0xd63f0000,						// blr x0
		0x910003ff | (uint32_t)frame_size << 10,		// add sp, sp, #size
		0xa8c17bfd,						// ldp x29, x30, [sp], #16
		0xd65f03c0,						// ret
	};
	const unsigned char eh_frame[EH_FRAME_ROOM] = {
		20, 0, 0, 0,  0, 0, 0, 0,  1, 'z', 'R', 0,  4, 0x78, 30,  1, 0x1b, // a CIE; pc-relative addresses
		0x0c, 31, 0,  0, 0, 0, 0,			// CFA = sp
		32, 0, 0, 0,  28, 0, 0, 0,			// its FDE
		(unsigned char)-(CODE_SIZE + EH_FRAME_FDE + 8), 0xff, 0xff, 0xff,  CODE_SIZE, 0, 0, 0,  0,
		0x41,  0x0e, 16,  0x9d, 2,  0x9e, 1,		// after the stp
		0x42,  0x0e, (unsigned char)(16 + frame_size),	// after the sub
		0x42,  0x0e, 16,				// after the add
		0x41,  0x0e, 0,  0xdd,  0xde,			// after the ldp
	};
	// clang-format on
	memcpy(function->code, code, sizeof code);
	memcpy(function->eh_frame, eh_frame, sizeof eh_frame);
}
#else
static void write_code(struct function *function, unsigned char frame_size)
{
	// clang-format off
	unsigned char code[CODE_SIZE] = {
		0x55,				// push %rbp
		0x48, 0x89, 0xfd,		// mov %rdi,%rbp
		0x48, 0x83, 0xec, frame_size,	// sub $size,%rsp
		0xff, 0xd7,			// call *%rdi
		0x48, 0x83, 0xc4, frame_size,	// add $size,%rsp
		0x5d,				// pop %rbp
		0xc3,				// ret
	};
	const unsigned char frame_pointer[] = { 0x48, 0x89, 0xe5 }; // mov %rsp,%rbp
	const unsigned char eh_frame[EH_FRAME_ROOM] = {
		20, 0, 0, 0,  0, 0, 0, 0,  1, 'z', 'R', 0,  1, 0x78, 16,  1, 0x1b, // a CIE; pc-relative addresses
		0x0c, 7, 8,  0x90, 1,  0, 0,			// CFA = rsp + 8, with rip under it
		28, 0, 0, 0,  28, 0, 0, 0,			// its FDE
		(unsigned char)-(CODE_SIZE + EH_FRAME_FDE + 8), 0xff, 0xff, 0xff,  CODE_SIZE, 0, 0, 0,  0,
		0x41,  0x0e, 16,  0x86, 2,			// after the push
		0x47,  0x0e, (unsigned char)(16 + frame_size),	// after the sub
		0x46,  0x0e, 16,				// after the add
		0x41,  0x0e, 8,  0xc6,				// after the pop
	};
	// clang-format on
	if (way->keeps_frame_pointer)
		memcpy(code + 1, frame_pointer, sizeof frame_pointer);
	memcpy(function->code, code, sizeof code);
	memcpy(function->eh_frame, eh_frame, sizeof eh_frame);
}
#endif

static void compile(struct function *function, const char *name, unsigned char frame_size)
{
	write_code(function, frame_size);
	__builtin___clear_cache((char *)function->code, (char *)function->code + CODE_SIZE);
	snprintf(function->name, sizeof function->name, "%s", name);
}

static struct function *allocate(size_t count)
{
	return mmap(NULL, count * FUNCTION_ROOM, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
}

FRAME void call(struct function *function, bool announced, void (*callee)(void))
{
	if (announced)
		way->announce(function);
	((void (*)(void (*)(void)))function->code)(callee);
	if (announced && way->withdraw)
		way->withdraw(function);
	AFTER_CALL();
}

FRAME void wait_for_command(void)
{
	printf("ready\n");
	fflush(stdout);
	if (!fgets(command, sizeof command, stdin))
		exit(EXIT_SUCCESS);
	command[strcspn(command, "\n")] = '\0';
}

static volatile int counter;

FRAME void from_small(void)
{
	for (counter = 0; counter < SPIN_COUNT; counter++)
		;
}

FRAME void from_large(void)
{
	for (counter = SPIN_COUNT; counter > 0; counter--)
		;
}

FRAME void briefly(void)
{
	for (counter = 0; counter < SPIN_COUNT / 100; counter++)
		;
}

// Long enough for a sampler to learn the caller before that is withdrawn.
FRAME void linger(void)
{
	enum { TURNS_PER_SECOND = 25 };
	for (clock_t end = clock() + CLOCKS_PER_SEC / TURNS_PER_SECOND; clock() < end;)
		for (counter = 0; counter < SPIN_COUNT; counter++)
			;
}

__attribute__((noreturn)) static void churn(struct function *function)
{
	printf("churning\n");
	fflush(stdout);
	for (;;) {
		compile(function, "small", SMALL_FRAME);
		call(function, true, from_small);
		compile(function, "large", LARGE_FRAME);
		call(function, true, from_large);
	}
}

FRAME void do_nothing(void)
{
	AFTER_CALL();
}

FRAME void repeat(struct function *function)
{
	compile(function, "repeated", SMALL_FRAME);
	way->announce(function);
	printf("repeating\n");
	fflush(stdout);
	for (;;)
		((void (*)(void (*)(void)))function->code)(do_nothing);
}

// Each batch is unmapped when it is full, but its addresses are not used again.
static void wander(long count)
{
	enum { BATCH = 1024, STRIDE = 2 * BATCH * FUNCTION_ROOM };
	static char *next = (char *)0x100000000000;
	for (; count > 0; count -= BATCH, next += STRIDE) {
		char *batch = mmap(next, STRIDE / 2, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
		for (size_t i = 0; i < BATCH; i++) {
			struct function *function = (struct function *)(batch + i * FUNCTION_ROOM);
			compile(function, "wanderer", SMALL_FRAME);
			call(function, true, count <= BATCH && i == BATCH - 1 ? linger : briefly);
		}
		munmap(batch, STRIDE / 2);
	}
}

static void announce_crowd(char *room, long count)
{
	for (long i = 0; i < count; i++) {
		struct function *function = (struct function *)(room + i * FUNCTION_ROOM);
		compile(function, "bystander", SMALL_FRAME);
		way->announce(function);
	}
}

// For Python, through ctypes.
void tiny_jit_call(const char *way_name, void (*callee)(void));
void tiny_jit_call(const char *way_name, void (*callee)(void))
{
	struct function *function = allocate(1);
	way = find_way(way_name);
	compile(function, way_name, LARGE_FRAME);
	call(function, true, callee);
	AFTER_CALL();
}

int main(int argc, char **argv)
{
	way = find_way(argv[1]);
	long crowd = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	char *room = (char *)allocate(2 * (size_t)crowd + 1);
	struct function *function = (struct function *)(room + crowd * FUNCTION_ROOM);
	announce_crowd(room, crowd);
	announce_crowd((char *)function + FUNCTION_ROOM, crowd);
	for (wait_for_command(); strcmp(command, "churn") != 0;) {
		const char *argument = command + strcspn(command, " ");
		if (strncmp(command, "wander", strlen("wander")) == 0) {
			wander(strtol(argument, NULL, 10));
			wait_for_command();
		} else if (strcmp(command, "repeat") == 0) {
			repeat(function);
		} else {
			compile(function, argument + (*argument != '\0'), LARGE_FRAME);
			call(function, *argument, wait_for_command);
		}
	}
	churn(function);
}
