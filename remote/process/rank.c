#include "process/rank.h"

#include "elf/modules.h"
#include "target/environment.h"

#include <limits.h>

#define NO_NUMBER (-1)
#define UNRANKED ((struct mf_rank){ .rank = MF_NO_RANK })

enum variable {
	TORCH_RANK,
	TORCH_SIZE,
	OPEN_MPI_RANK,
	OPEN_MPI_SIZE,
	PMI_RANK,
	PMI_SIZE,
	PMIX_RANK,
	PMIX_JOB,
	SLURM_RANK,
	SLURM_STEP,
	SLURM_STEP_SIZE,
	SLURM_JOB_SIZE,
	VARIABLES,
};

static const char *const names[VARIABLES] = {
	[TORCH_RANK] = "RANK",
	[TORCH_SIZE] = "WORLD_SIZE",
	[OPEN_MPI_RANK] = "OMPI_COMM_WORLD_RANK",
	[OPEN_MPI_SIZE] = "OMPI_COMM_WORLD_SIZE",
	[PMI_RANK] = "PMI_RANK",
	[PMI_SIZE] = "PMI_SIZE",
	[PMIX_RANK] = "PMIX_RANK",
	[PMIX_JOB] = "PMIX_NAMESPACE",
	[SLURM_RANK] = "SLURM_PROCID",
	[SLURM_STEP] = "SLURM_STEP_ID",
	[SLURM_STEP_SIZE] = "SLURM_STEP_NUM_TASKS",
	[SLURM_JOB_SIZE] = "SLURM_NTASKS",
};

static int number_in(const struct mf_setting *setting)
{
	const char *text = setting->value;
	size_t digits = strspn(text, "0123456789");
	if (!digits || text[digits] || digits >= sizeof "2147483647")
		return NO_NUMBER;
	long long number = strtoll(text, NULL, 10);
	return number <= INT_MAX ? (int)number : NO_NUMBER;
}

static struct mf_rank rank_among(const struct mf_setting *rank, const struct mf_setting *size)
{
	struct mf_rank found = { number_in(rank), number_in(size) };
	return found.rank != NO_NUMBER && found.rank < found.world_size ? found : UNRANKED;
}

// PMIx has no variable for the size. Where Slurm is its server, Slurm's variables have the same rank, and a size.
static struct mf_rank rank_by_pmix(const struct mf_setting *settings)
{
	int rank = number_in(&settings[PMIX_RANK]);
	bool is_slurms = mf_starts_with(settings[PMIX_JOB].value, "slurm.pmix.") && settings[SLURM_RANK].is_set;
	return rank == NO_NUMBER || is_slurms ? UNRANKED : (struct mf_rank){ .rank = rank };
}

// A batch script has rank 0 and no step. The shell of salloc has rank 0 and a step whose id is just below 2^32.
static struct mf_rank rank_by_slurm(const struct mf_setting *settings)
{
	const struct mf_setting *rank = &settings[SLURM_RANK];
	const struct mf_setting *step_size = &settings[SLURM_STEP_SIZE];
	bool is_in_step = settings[SLURM_STEP].is_set ? number_in(&settings[SLURM_STEP]) != NO_NUMBER :
							step_size->is_set || number_in(rank) > 0;
	return is_in_step ? rank_among(rank, step_size->is_set ? step_size : &settings[SLURM_JOB_SIZE]) : UNRANKED;
}

// A process inherits the variables of every launcher above it, so the one that is usually innermost comes first.
static struct mf_rank choose_rank(const struct mf_setting *settings)
{
	const struct mf_rank by_launcher[] = {
		rank_among(&settings[TORCH_RANK], &settings[TORCH_SIZE]),
		rank_among(&settings[OPEN_MPI_RANK], &settings[OPEN_MPI_SIZE]),
		rank_among(&settings[PMI_RANK], &settings[PMI_SIZE]),
		rank_by_pmix(settings),
		rank_by_slurm(settings),
	};
	MF_EACH_IN(found, by_launcher)
		if (found->rank != MF_NO_RANK)
			return *found;
	return UNRANKED;
}

struct mf_rank mf_read_rank(struct mf_program *program, const struct mf_live *live)
{
	struct mf_setting settings[VARIABLES];
	for (enum variable variable = 0; variable < VARIABLES; variable++)
		settings[variable] = (struct mf_setting){ .name = names[variable] };
	mf_read_present_environment(program->target, mf_modules_c_symbol(&program->modules, MF_ENVIRONMENT_SYMBOL),
				    settings, VARIABLES);
	// A rank may unset its launcher's variables, so that its children do not take themselves for ranks.
	if (live)
		mf_read_first_environment(live, settings, VARIABLES);
	return choose_rank(settings);
}
