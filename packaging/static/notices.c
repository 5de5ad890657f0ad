// notices.c: the option --licenses, so that a program that is copied by itself still carries its libraries' notices.
#include "common/arguments.h"
#include "linking.h"

#include <string.h>

EMBED(notices, "static/NOTICES");

int start(int argc, char **argv) WRAPPER_OF(main);
int usual_main(int argc, char **argv) ORIGINAL_OF(main);
_Noreturn void show_help(const char *text) WRAPPER_OF(arguments_show_help);
_Noreturn void show_and_exit(const char *text) ORIGINAL_OF(arguments_show_help);

int start(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "--licenses") == 0)
		show_and_exit(notices);
	return usual_main(argc, argv);
}

void show_help(const char *text)
{
	fputs(text, stdout);
	show_and_exit(
		"\nThis program is linked statically. --licenses shows its libraries' versions, licences and sources.\n");
}
