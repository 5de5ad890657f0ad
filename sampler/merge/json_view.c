#include "dump/json_members.h"
#include "merge/differences.h"
#include "merge/views.h"
#include "merge/words.h"

static void print_missing(FILE *stream, const struct section *section)
{
	range_list missing = words_missing_ranks(&section->members, section->world_size);
	if (missing.count) {
		fputs("{\"missing_ranks\": [", stream);
		EACH(range, &missing)
			fprintf(stream, "%s[%d, %d]", range == missing.items ? "" : ", ", range->first, range->last);
		fprintf(stream, "], \"world_size\": %d}\n", section->world_size);
	}
	list_free(&missing);
}

static void print_member(FILE *stream, const struct member *member)
{
	fprintf(stream, "{\"pid\": %d", member->pid);
	put_string(stream, "host", member->host);
	if (member->rank != DUMP_NO_RANK)
		fprintf(stream, ", \"rank\": %d", member->rank);
	if (member->earlier)
		fprintf(stream, ", \"moved\": %s", differences_movement(member) == MOVEMENT_MOVED ? "true" : "false");
	fputc('}', stream);
}

static void print_group(FILE *stream, const struct merged_group *group, const struct summary *summary)
{
	fputs("{\"processes\": [", stream);
	EACH(member, &group->members) {
		fputs(member == group->members.items ? "" : ", ", stream);
		print_member(stream, *member);
	}
	fputc(']', stream);
	put_number(stream, "world_size", group->members.items[0]->world_size);
	put_string(stream, "function", summary->parting->function);
	put_string(stream, "file", summary->parting->file);
	put_number(stream, "line", summary->parting->line);
	put_flag(stream, "deadlocked", group->lead->is_deadlocked);
	put_string(stream, "text", summary->calls);
	fputs(", \"remarks\": [", stream);
	EACH(remark, &summary->remarks.lines) {
		fputs(remark == summary->remarks.lines.items ? "" : ", ", stream);
		text_print_json(stream, *remark);
	}
	fputs("]}\n", stream);
}

void merge_view_json(FILE *stream, const section_list *sections, const struct summary_context *context)
{
	EACH(section, sections) {
		print_missing(stream, section);
		EACH(group, &section->groups) {
			struct summary summary = summary_make(group, context);
			print_group(stream, group, &summary);
			summary_free(&summary);
		}
	}
}
