#include "control/arrivals.h"

static uint64_t watched_address(const struct mf_placed *place, size_t index)
{
	return mf_instruction_field(&place->flow, place->bytecode, place->entries.items[index]).start;
}

// Whether a frame at this instruction is past the place's beginning, so that no fetch can be an arrival.
static bool is_within(const struct mf_placed *place, uint32_t at)
{
	if (at == MF_NOWHERE)
		return false;
	const struct mf_flow_instruction *instruction = &place->flow.list.items[at];
	return place->is_call ? at >= place->entries.items[0] :
				instruction->line == place->shown.line && !instruction->is_quiet;
}

static void observe_fetch(struct mf_arrivals *arrivals, const struct mf_scene *scene, struct mf_placed *place,
			  size_t index, struct mf_halt *halt)
{
	struct mf_live_thread thread;
	struct mf_live_frame frame;
	if (!mf_read_top_frame(scene, &thread, &frame) || frame.code != place->code)
		return;
	uint32_t entry = place->entries.items[index];
	uint32_t at = mf_flow_find(&place->flow, frame.unit);
	if (place->passing_frame == frame.address && place->passed_entry == entry) {
		place->passing_frame = 0;
		return;
	}
	if (at == entry && place->flow.may_record_first) {
		if (!arrivals->has_stopped || arrivals->frame.address != frame.address)
			*halt = mf_halt_on_line(&frame, &place->flow, entry, at);
	} else if (is_within(place, at)) {
		return;
	} else if (thread.runs_in_parallel && arrivals->fetched && arrivals->thread != thread.address) {
		// Another thread has the one spare register.
		*halt = mf_halt_on_line(&frame, &place->flow, entry, at);
	} else {
		bool is_unmoved = arrivals->fetched && arrivals->frame.address == frame.address &&
				  arrivals->frame.unit == frame.unit;
		// Some builds fetch an opcode and its argument one by one.
		if (is_unmoved && arrivals->entry == entry && arrivals->awaits_entry_before && !arrivals->has_moved)
			return;
		bool follows_another = is_unmoved && arrivals->entry + 1 == entry;
		// That other entry has run, and its position may never be recorded.
		if (follows_another && mf_flow_ran_between(&place->flow, at, entry))
			*halt = mf_halt_on_line(&frame, &place->flow, arrivals->entry, at);
		*arrivals = (struct mf_arrivals){ frame, thread.address, watched_address(place, index), entry,
						  .awaits_entry_before = follows_another && !halt->kind };
	}
}

static bool is_awaited(const struct mf_arrivals *arrivals, const struct mf_placed *place, size_t index)
{
	return arrivals->fetched && arrivals->frame.code == place->code &&
	       (place->entries.items[index] == arrivals->entry ||
		(arrivals->awaits_entry_before && place->entries.items[index] + 1 == arrivals->entry));
}

static void observe_position(const struct mf_arrivals *arrivals, const struct mf_scene *scene,
			     const struct mf_placed *place, size_t index, struct mf_halt *halt)
{
	const struct mf_flow *flow = &place->flow;
	struct mf_live_frame frame;
	if (!scene->ops->read_frame(scene->runtime, arrivals->frame.address, &frame) || frame.code != place->code ||
	    frame.unit == arrivals->frame.unit)
		return;
	uint32_t entry = place->entries.items[index];
	uint32_t from = mf_flow_find(flow, arrivals->frame.unit);
	uint32_t to = mf_flow_find(flow, frame.unit);
	if (!is_within(place, from) && (to == entry || (from + 1 == entry && mf_flow_ran_between(flow, from, to))))
		*halt = mf_halt_on_line(&frame, flow, entry, to);
}

void mf_arrivals_observe(struct mf_arrivals *arrivals, const struct mf_scene *scene, const struct mf_trap *trap,
			 struct mf_placed *place, struct mf_halt *halt)
{
	for (size_t i = 0; i < place->entries.count && !halt->kind; i++) {
		if (mf_trap_is_at(trap, watched_address(place, i)))
			observe_fetch(arrivals, scene, place, i, halt);
		else if (mf_trap_is_at(trap, arrivals->frame.position_field.start) && is_awaited(arrivals, place, i))
			observe_position(arrivals, scene, place, i, halt);
	}
}

void mf_arrivals_settle(struct mf_arrivals *arrivals, const struct mf_scene *scene, const struct mf_trap *trap)
{
	struct mf_live_frame frame;
	if (!mf_trap_is_at(trap, arrivals->frame.position_field.start))
		return;
	bool is_same = scene->ops->read_frame(scene->runtime, arrivals->frame.address, &frame) &&
		       frame.code == arrivals->frame.code;
	if (is_same && frame.unit == arrivals->frame.unit)
		return;
	if (is_same && arrivals->fetched && !arrivals->has_moved) {
		arrivals->frame = frame;
		arrivals->has_moved = true;
	} else {
		*arrivals = (struct mf_arrivals){ 0 };
	}
}

void mf_arrivals_note_stop(struct mf_arrivals *arrivals, const struct mf_halt *halt)
{
	if (halt->may_record_first)
		*arrivals = (struct mf_arrivals){ halt->frame, .has_stopped = true };
	else if (arrivals->frame.address == halt->frame.address && arrivals->entry == halt->instruction)
		*arrivals = (struct mf_arrivals){ 0 };
}

bool mf_place_note_stop(struct mf_placed *place, const struct mf_halt *halt)
{
	size_t index = 0;
	while (index < place->entries.count && place->entries.items[index] != halt->instruction)
		index++;
	if (halt->frame.code != place->code || index == place->entries.count)
		return false;
	// Where a position is recorded first, the fetch no longer shows that the frame came from this same line.
	place->passing_frame = 0;
	if (place->flow.may_record_first && index + 1 < place->entries.count) {
		place->passed_entry = place->entries.items[index + 1];
		uint32_t before = place->passed_entry - 1;
		bool comes_from_line = is_within(place, before) && place->flow.list.items[before].effect == MF_GOES_ON;
		place->passing_frame = comes_from_line ? halt->frame.address : 0;
	}
	return true;
}
