// A JSON dump, and both views of what was read; or a merge of a dump on each line. Text must stay harmless, and JSON
// must read back as itself.
#include "dump/views.h"
#include "dumpfile/decoder.h"
#include "merge/merge.h"
#include "support/seed.h"

#define PYTHON_FRAME \
	"{'kind':'python','function':'f','file':'/app/a.py','line':3,'source':'g()','line_approximate':true," \
	"'locals':{'b':'2','a':'1'},'arguments':['a']}"

// For seeds that are easier to read with ' in place of ".
static void save_json(const char *text)
{
	char *json = alloc_copy(text);
	for (char *quote; (quote = strchr(json, '\''));)
		*quote = '"';
	seed_save_text(json);
	free(json);
}

#define RANK(pid, ppid, rank, second, thread) \
	"{'schema':1,'pid':" #pid ",'ppid':" #ppid ",'rank':" #rank ",'world_size':2147483647,'host':'h'," \
	"'time':'2025-03-01T12:00:0" #second ".000Z','runtimes':[{'name':'cpython','version':'3'}]," \
	"'threads':[{'tid':1," thread "}]}\n"
#define RUNS_AT(line) "'state':'running','frames':[{'kind':'python','function':'f','file':'a','line':" #line "}]"
#define WAITS_FOR(pid) "'state':'blocked','waits_for':{'kind':'child','process':" #pid "},'frames':[" PYTHON_FRAME "]"

static void write_jobs(void)
{
	save_json(RANK(1, 9, 0, 1, RUNS_AT(2147483647)) RANK(2, 9, 2147483646, 1, RUNS_AT(2147483646)));
	save_json(RANK(1, 2, 0, 1, WAITS_FOR(2)) RANK(2, 1, 0, 1, WAITS_FOR(1)) RANK(3, 2, 0, 1, RUNS_AT(1)));
	save_json(RANK(1, 9, 0, 1, WAITS_FOR(1)) RANK(1, 9, 0, 2, "'state':'running','frames':[]")
			  RANK(2, 1, 0, 2, RUNS_AT(0)));
	save_json(
		"{'schema':1,'pid':1,'threads':[{'tid':1,'state':'running','frames':[{'kind':'native','module':'libc.so'},"
		"{'kind':'native','function':'main','line':2}]}]}\n{'schema':1,'pid':2,'threads':[{'tid':2,'state':'stopped',"
		"'frames':[{'kind':'gap','reason':'r'},{'kind':'native','function':'MPI_Test'}]}]}");
}

void write_seeds(void)
{
	write_jobs();
	save_json(
		"{'schema':1,'pid':1,'ppid':9,'host':'h','time':'2025-03-01T12:00:00.250Z','start_ticks':5,'rank':0,"
		"'world_size':2,'command':['a\\u0000\\n'],'runtimes':[{'name':'pypy','version':'7','title':'P'}],"
		"'directory':'/app','abort_message':'x','collecting':true,'held_us':3,'threads':[{'tid':1,'name':'m',"
		"'state':'running','signal':'SIGSEGV','fault_address':'0x0','gil':'held','cpu_us':1,'idle_us':2,"
		"'complete':false,'frames':[{'kind':'native','function':'i','inlined':true,'pc':'0x5','module':'m',"
		"'readable':{'function':'r','file':'a.pyx','line':1,'source':'s'}},{'kind':'native','pc':'0x5',"
		"'module':'m','module_offset':'0x1','folded':true},{'kind':'gap','reason':'lost'},{'kind':'jit'}," PYTHON_FRAME
		"]}]}");
	save_json("{'schema':1,'pid':1,'threads':[{'tid':1,'state':'blocked','syscall':'futex','frames':[],"
		  "'waits_for':{'kind':'mutex','tid':2,'address':'0x8','timeout':true}},{'tid':2,'state':'blocked',"
		  "'frames':[],'waits_for':{'kind':'io','descriptor_count':9,'descriptors':[{'fd':0,'protocol':'TCP',"
		  "'local_address':'a','peer_pid':1},{'fd':1,'text':'t'}]}}],'deadlocks':[[1,2]],"
		  "'probable_deadlocks':[[{'pid':1,'tid':2},{'pid':3,'tid':3}]]}");
	save_json("{'schema':1,'pid':1,'threads':[{'tid':1,'state':'zombie','frames':[]}],'tasks':[{'kind':'asyncio',"
		  "'name':'t','address':'0x1','awaits':[{'kind':'asyncio','address':'0x2','through':'gather'}],"
		  "'group_owner':{'kind':'asyncio','address':'0x3','running':true},'frames':[" PYTHON_FRAME "]},"
		  "{'kind':'greenlet','address':'0x2','awaited_by':[{'kind':'asyncio','address':'0x1',"
		  "'through':'await'}],'frames':[" PYTHON_FRAME "]}]}");
}

static void require_harmless(const char *output, size_t size)
{
	for (size_t i = 0; i < size; i++)
		REQUIRE(output[i] == '\n' || (unsigned char)output[i] >= ' ');
}

// False if the text is no dump, or the options leave nothing of it. Free the dump either way.
static bool decode(const char *text, size_t size, struct dump *dump)
{
	struct json json = { 0 };
	if (json_parse(&json, text, size) && !json.error)
		decode_dump(&json, NULL, dump);
	read_text(json.error);
	bool is_shown = dump->sample && !json.error && dump->sample->thread_count;
	json_free(&json); // the dump must not depend on it
	return is_shown;
}

static void merge_lines(const char *text, size_t size, struct options options)
{
	options.view = mf_view_create(0);
	struct merge *merge = merge_create(&options);
	for (size_t start = 0, length; start < size; start += length + 1) {
		const char *end = memchr(text + start, '\n', size - start);
		length = end ? (size_t)(end - text) - start : size - start;
		struct dump dump = { .options = &options };
		if (decode(text + start, length, &dump))
			merge_add(merge, &dump);
		dump_free(&dump);
	}
	char *output;
	size_t output_size;
	FILE *stream = alloc_open_text(&output, &output_size);
	merge_print(stream, merge);
	fclose(stream);
	require_harmless(output, output_size);
	free(output);
	merge_free(merge);
	mf_view_free(options.view);
}

// To be freed. NULL if the text is no dump, or the options leave nothing of it.
static char *render(const char *text, size_t size, struct options options)
{
	options.view = mf_view_create(0);
	struct dump dump = { .options = &options };
	char *output = NULL;
	if (decode(text, size, &dump)) {
		size_t output_size;
		FILE *stream = alloc_open_text(&output, &output_size);
		(options.json ? view_json : view_text)(stream, &dump);
		fclose(stream);
		require_harmless(output, output_size);
	}
	dump_free(&dump);
	mf_view_free(options.view);
	return output;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data;
	const struct options as_json = { .shared = SHARED_OPTIONS_DEFAULT, .json = true };
	merge_lines(text, size,
		    (struct options){ .shared = SHARED_OPTIONS_DEFAULT, .json = size % 2, .wants = MF_WANT_LOCALS });
	char *first = render(text, size, as_json);
	if (!first)
		return 0;
	char *second = render(first, strlen(first), as_json);
	REQUIRE(second);
	free(second);
	free(first);
	free(render(text, size,
		    (struct options){ .shared = SHARED_OPTIONS_DEFAULT,
				      .wants = MF_WANT_LOCALS | MF_WANT_TASKS | MF_WANT_TASK_LOCALS,
				      .source = true }));
	free(render(text, size, (struct options){ .shared.flags = MF_PYTHON_ONLY, .wants = MF_WANT_TASKS, .tid = 1 }));
	return 0;
}
