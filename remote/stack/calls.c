#include "stack/calls.h"

#include "kernel/protocol.h"

#define MARKER "<native worker, inferred>"
// Beyond so many, all are learned anew.
#define MAX_CALLS 20000
// A call counts as using a pool all through, once this share of their meetings has shown it.
#define MEETINGS_FOR_EACH_PROOF 10
#define MIN_PROOFS 2

// How often a call shared a library with a worker of one pool, and how often more than that tied the two.
struct tie {
	struct mf_function pool;
	uint64_t meetings, proofs;
};

struct mf_call {
	MF_VEC(mf_site) outer;	// from the innermost Python frame outwards
	const char *gap_reason; // of the innermost gap in `outer`
	// The last that was seen inside that frame.
	struct mf_functions functions;
	bool awaits_thread; // in the first of those
	uint64_t times_seen, times_blocked;
	MF_VEC(struct tie) ties;
	struct mf_callbacks callbacks; // all that were ever seen
};

static uint64_t key_of(struct mf_whereabouts where)
{
	return mf_mix(where.frames, where.instruction);
}

struct mf_whereabouts mf_whereabouts_of(const struct mf_sites *sites, const struct mf_stack *stack)
{
	struct mf_whereabouts where = { .instruction = stack->instruction };
	for (size_t i = 0; i < stack->result.depth; i++) {
		const struct mf_site_key *key = &mf_site_at(sites, stack, i)->key;
		if (key->kind == MF_FRAME_PYTHON)
			where.frames = mf_mix(mf_mix(mf_mix(where.frames, (uintptr_t)key->text), (uintptr_t)key->file),
					      (uint64_t)key->line);
	}
	return where;
}

static void destroy_call(void *opaque)
{
	struct mf_call *call = opaque;
	mf_vec_free(&call->outer);
	mf_vec_free(&call->functions.list);
	mf_vec_free(&call->ties);
	mf_vec_free(&call->callbacks.list);
	free(call);
}

void mf_calls_free(struct mf_calls *calls)
{
	mf_map_free(&calls->by_whereabouts, destroy_call);
	mf_map_free(&calls->latest_by_instruction, NULL);
	mf_vec_free(&calls->seen.list);
	mf_vec_free(&calls->led_teams.list);
}

static struct mf_call *add_call(struct mf_calls *calls, struct mf_whereabouts where)
{
	if (calls->by_whereabouts.count == MAX_CALLS) {
		mf_map_clear(&calls->by_whereabouts, destroy_call);
		mf_map_clear(&calls->latest_by_instruction, NULL);
	}
	struct mf_call *call = mf_calloc(1, sizeof *call);
	if (call && mf_map_put(&calls->by_whereabouts, key_of(where), call))
		return call;
	free(call);
	return NULL;
}

// Frames that are whole are not given up for some with a gap.
static void keep_outer(struct mf_call *call, const struct mf_sites *sites, const struct mf_stack *stack, size_t first)
{
	const char *gap_reason = NULL;
	for (size_t i = stack->result.depth; i-- > first;)
		if (mf_site_at(sites, stack, i)->key.kind == MF_FRAME_GAP)
			gap_reason = mf_site_at(sites, stack, i)->key.text;
	size_t count = stack->result.depth - first;
	if ((gap_reason && call->outer.count && !call->gap_reason) || !mf_vec_reserve(&call->outer, count))
		return;
	memcpy(call->outer.items, stack->result.sites + first, count * sizeof(mf_site));
	call->outer.count = count;
	call->gap_reason = gap_reason;
}

static bool has_gap(const struct mf_sites *sites, const struct mf_stack *stack, size_t depth)
{
	for (size_t i = 0; i < depth; i++)
		if (mf_site_at(sites, stack, i)->key.kind == MF_FRAME_GAP)
			return true;
	return false;
}

// `only_guest` may be NULL.
static void note_callbacks(struct mf_callbacks *callbacks, const struct mf_functions *functions,
			   const struct mf_file *only_guest)
{
	const struct mf_function *end = functions->list.items + functions->list.count;
	for (const struct mf_function *inner = functions->list.items; inner + 1 < end; inner++) {
		struct mf_callback seen = { .host = inner[1].file, .guest = inner->file };
		bool is_new = seen.host != seen.guest && (!only_guest || seen.guest == only_guest) &&
			      mf_has_library(inner + 1, end, seen.guest);
		MF_EACH(known, &callbacks->list)
			is_new &= known->host != seen.host || known->guest != seen.guest;
		if (is_new)
			(void)mf_vec_push(&callbacks->list, seen);
	}
}

static bool runs_guest(const struct mf_worker *worker, const struct mf_callback *callback)
{
	const struct mf_function *functions = worker->functions.list.items;
	for (size_t i = 0; i + 1 < worker->functions.list.count; i++)
		if (functions[i].file == callback->guest && functions[i + 1].file == callback->host)
			return true;
	return false;
}

// A job that calls into its own pool, as a nested loop does, looks like a team's leader, but has no followers.
void mf_calls_learn_of_worker(struct mf_calls *calls, const struct mf_worker *worker)
{
	note_callbacks(&calls->led_teams, &worker->functions, worker->pool.file);
	MF_EACH(team, &calls->led_teams.list)
		team->has_follower |= worker->pool.file == team->host && runs_guest(worker, team);
}

void mf_calls_learn(struct mf_calls *calls, const struct mf_sites *sites, const struct mf_stack *stack,
		    enum mf_errand errand)
{
	size_t python = 0;
	while (python < stack->result.depth && mf_site_at(sites, stack, python)->key.kind != MF_FRAME_PYTHON)
		python++;
	struct mf_whereabouts where = mf_whereabouts_of(sites, stack);
	struct mf_call *call = mf_map_get(&calls->by_whereabouts, key_of(where));
	mf_list_functions(sites, stack, python, &calls->seen);
	// A call may be met before it has reached its library, which says nothing against what is known of it.
	if (python == stack->result.depth || (!calls->seen.list.count && !(call && errand == MF_ERRAND_DORMANT)))
		return;
	if (!call && !(call = add_call(calls, where)))
		return;
	if (errand == MF_ERRAND_DORMANT)
		calls->seen.list.count = 0;
	else if (has_gap(sites, stack, python)) // which most likely hides what was seen of this call before
		mf_add_missing_functions(&calls->seen, &call->functions);
	struct mf_functions earlier = call->functions;
	call->functions = calls->seen;
	calls->seen = earlier;
	note_callbacks(&call->callbacks, &call->functions, NULL);
	call->awaits_thread = errand == MF_ERRAND_AWAITS && mf_library_is_innermost(sites, stack);
	call->times_seen++;
	call->times_blocked += stack->result.state == MF_THREAD_BLOCKED;
	keep_outer(call, sites, stack, python);
	if (where.instruction)
		(void)mf_map_put(&calls->latest_by_instruction, where.instruction, call);
}

// What a call and a worker have in common.
struct overlap {
	bool has_pool_library, has_other_library, has_function;
};

static struct overlap find_overlap(const struct mf_call *call, const struct mf_worker *worker)
{
	struct overlap overlap = { 0 };
	MF_EACH(function, &call->functions.list) {
		bool is_pools = function->file == worker->pool.file;
		bool is_shared = is_pools;
		MF_EACH(other, &worker->functions.list) {
			is_shared |= other->file == function->file;
			overlap.has_function |= mf_is_same_function(*other, *function);
		}
		overlap.has_pool_library |= is_pools;
		overlap.has_other_library |= is_shared && !is_pools;
	}
	return overlap;
}

// For a call and a worker that share a library.
static bool is_proof(const struct mf_call *call, const struct mf_worker *worker, struct overlap overlap)
{
	bool shares_the_work = overlap.has_pool_library && overlap.has_function;
	bool is_at_barrier = overlap.has_other_library && call->functions.list.items[0].file == worker->pool.file;
	return call->awaits_thread || shares_the_work || is_at_barrier;
}

// Teams of threads that have nothing to do with each other share OpenMP's runtime. They differ in whose code it runs.
static bool is_of_another_team(const struct mf_calls *calls, const struct mf_call *call, const struct mf_worker *worker)
{
	const struct mf_function *own = call->functions.list.items;
	const struct mf_function *first = worker->functions.list.items;
	const struct mf_function *end = first + worker->functions.list.count;
	bool runs_other_guest = false;
	MF_EACH(callback, &call->callbacks.list) {
		if (mf_has_library(first, end, callback->guest))
			return false;
		for (const struct mf_function *inner = first; inner + 1 < end; inner++)
			runs_other_guest |= inner[1].file == callback->host && inner->file != callback->host &&
					    !mf_has_library(own, own + call->functions.list.count, inner->file);
	}
	// On a crowded machine a call is mostly met at its barrier, and is slow to show a callback of its own.
	MF_EACH(team, &calls->led_teams.list)
		runs_other_guest |= team->has_follower && runs_guest(worker, team) &&
				    !mf_has_library(own, own + call->functions.list.count, team->guest);
	return runs_other_guest;
}

static bool uses_pool(struct mf_call *call, const struct mf_worker *worker, struct overlap overlap)
{
	bool is_proven = is_proof(call, worker, overlap);
	MF_EACH(tie, &call->ties) {
		if (!mf_is_same_function(tie->pool, worker->pool))
			continue;
		tie->meetings++;
		tie->proofs += is_proven;
		return is_proven ||
		       (tie->proofs >= MIN_PROOFS && tie->proofs * MEETINGS_FOR_EACH_PROOF >= tie->meetings);
	}
	return mf_vec_push(&call->ties, ((struct tie){ worker->pool, 1, is_proven })) && is_proven;
}

bool mf_calls_could_cause(const struct mf_calls *calls, struct mf_whereabouts where, const struct mf_worker *worker)
{
	if (!where.frames)
		return false;
	const struct mf_call *call = mf_map_get(&calls->by_whereabouts, key_of(where));
	// Under other callers, the same instruction is likely to lead into the same library.
	if (!call && !(call = mf_map_get(&calls->latest_by_instruction, where.instruction)))
		return false;
	struct overlap overlap = find_overlap(call, worker);
	return overlap.has_pool_library || overlap.has_other_library;
}

void mf_calls_consider(struct mf_calls *calls, struct mf_whereabouts where, const struct mf_worker *worker,
		       struct mf_verdict *verdict)
{
	if (!mf_calls_could_cause(calls, where, worker))
		return;
	verdict->is_in_doubt |= verdict->frames && verdict->frames != where.frames;
	verdict->frames = where.frames;
	struct mf_call *call = mf_map_get(&calls->by_whereabouts, key_of(where));
	if (call && !is_of_another_team(calls, call, worker) && uses_pool(call, worker, find_overlap(call, worker)))
		verdict->cause = call;
}

bool mf_call_mostly_blocks(const struct mf_call *call)
{
	return 2 * call->times_blocked >= call->times_seen;
}

void mf_call_adopt(const struct mf_call *call, struct mf_sites *sites, struct mf_stack *worker)
{
	struct mf_thread *result = &worker->result;
	const struct mf_site_record *marker = mf_sites_marker(sites, MARKER);
	if (!marker || !call->outer.count || !mf_vec_reserve(&worker->sites, result->depth + 1 + call->outer.count))
		return;
	worker->sites.items[result->depth++] = marker->id;
	MF_EACH(site, &call->outer)
		worker->sites.items[result->depth++] = *site;
	result->sites = worker->sites.items;
	if (result->complete) {
		result->complete = !call->gap_reason;
		result->gap_reason = call->gap_reason;
	}
}
