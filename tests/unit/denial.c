// Yama's scope is a sysctl that tests must not change, so its messages are checked on given facts.
#include "target/denial.h"
#include "unit.h"

#include <linux/capability.h>

static struct mf_access_facts same_user(int yama_scope)
{
	struct mf_proc_status user = { .tgid = 42, .uid = { 1000, 1000, 1000 }, .gid = { 1000, 1000, 1000 } };
	return (struct mf_access_facts){ .ours = user, .theirs = user, .yama_scope = yama_scope, .dumpable = true };
}

static void expect(struct mf_access_facts facts, const char *cause, const char *remedy)
{
	struct mf_error *error = mf_denial_from_facts(&facts);
	assert_int_equal(mf_error_kind(error), MF_DENIED);
	assert_non_null(strstr(mf_error_message(error), "process 42"));
	assert_non_null(strstr(mf_error_message(error), cause));
	assert_non_null(strstr(mf_error_message(error), remedy));
	mf_error_free(error);
}

static void yama_is_named_with_its_scope(void **state)
{
	expect(same_user(1), "ptrace_scope is 1", "sudo");
	expect(same_user(2), "ptrace_scope is 2", "sudo");
	expect(same_user(3), "ptrace_scope is 3", "reboot");
}

static void yama_is_not_blamed_when_lifting_it_would_not_help(void **state)
{
	struct mf_access_facts facts = same_user(1);
	facts.theirs.uid[2] = 0;
	expect(facts, "another user", "sudo");

	facts = same_user(1);
	facts.dumpable = false;
	expect(facts, "not dumpable", "sudo");

	facts = same_user(1);
	facts.theirs.permitted_capabilities = 1 << CAP_NET_BIND_SERVICE;
	expect(facts, "capabilities that we lack", "sudo");

	facts = same_user(1);
	facts.ours.effective_capabilities = 1 << CAP_SYS_PTRACE;
	expect(facts, "security policy", "allow ptrace");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(yama_is_named_with_its_scope),
		cmocka_unit_test(yama_is_not_blamed_when_lifting_it_would_not_help),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
