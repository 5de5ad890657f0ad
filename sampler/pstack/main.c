// pstack-mixed: prints the stacks of running processes, of a core, or of saved dumps.
#include "common/setup.h"
#include "dump/dump.h"
#include "pstack/live.h"
#include "pstack/saved.h"

int main(int argc, char **argv)
{
	setup_process("pstack-mixed");
	struct options options = options_parse(argc, argv);
	bool succeeded = options.shared.sources.count ? saved_show(&options) : live_show(&options);
	dump_report_missing_names(&options);
	options_free(&options);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
