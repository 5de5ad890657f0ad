# The fuzzers: each tests/fuzz/NAME.c is one, built by clang under obj/fuzz whatever configure chose.
#
#   make fuzz          each for FUZZ_SECONDS, adding to obj/fuzz/corpus/NAME; fuzz/NAME runs one
#   make fuzz-short    each for a fixed number of runs, from its seeds alone
#
# A failing input is saved in obj/fuzz/failures. To see it fail again: obj/fuzz/bin/NAME FILE

FUZZ_CC = clang
FUZZ_CFLAGS = -g -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS = 60
FUZZ_SHORT_RUNS = 10000
# For libFuzzer.
FUZZ_FLAGS =
# The seconds after which one input counts as a hang.
FUZZ_TIMEOUT = 10

FUZZERS := $(sort $(basename $(call for_this_cpu,$(notdir $(wildcard $(srcdir)/tests/fuzz/*.c)))))
FUZZ_PROGRAMS = $(FUZZERS:%=obj/fuzz/bin/%)
FUZZ_LIBRARY_OBJECTS = $(LIBRARY_OBJECTS:obj/%=obj/fuzz/%)
FUZZ_SUPPORT_OBJECTS := $(patsubst obj/%,obj/fuzz/%,$(call objects,tests/fuzz/support))
FUZZ_SAMPLER_OBJECTS := $(patsubst obj/%,obj/fuzz/%,$(call objects,\
	$(addprefix sampler/,common profile analysis formats saved dump dumpfile merge)))
FUZZ_OBJECTS = $(FUZZ_LIBRARY_OBJECTS) $(FUZZ_SAMPLER_OBJECTS) $(FUZZ_SUPPORT_OBJECTS) $(FUZZERS:%=obj/fuzz/tests/fuzz/%.o)

.PHONY: fuzz fuzz-short $(FUZZERS:%=fuzz/%) $(FUZZERS:%=fuzz-short/%)

fuzz: $(FUZZERS:%=fuzz/%)
fuzz-short: $(FUZZERS:%=fuzz-short/%)

# Only the product's coverage guides the search.
$(FUZZ_LIBRARY_OBJECTS) $(FUZZ_SAMPLER_OBJECTS): FUZZ_COVERAGE = -fsanitize=fuzzer-no-link
$(FUZZ_OBJECTS): obj/fuzz/%.o: $(srcdir)/%.c Makefile $(srcdir)/tests/fuzz/fuzz.mk
	@mkdir -p $(@D)
	$(FUZZ_CC) $(LANGUAGE) $(WARNINGS) $(LIBRARY_INCLUDES) -I$(srcdir)/sampler $(CPPFLAGS) $(FUZZ_CFLAGS) \
		$(FUZZ_COVERAGE) -MMD -MP -c -o $@ $<

obj/fuzz/libmixedframes.a: $(FUZZ_LIBRARY_OBJECTS)
obj/fuzz/libsupport.a: $(FUZZ_SUPPORT_OBJECTS)
obj/fuzz/libsampler.a: $(FUZZ_SAMPLER_OBJECTS)
obj/fuzz/libmixedframes.a obj/fuzz/libsupport.a obj/fuzz/libsampler.a:
	rm -f $@
	$(AR) qcs $@ $^

$(FUZZ_PROGRAMS): obj/fuzz/bin/%: obj/fuzz/tests/fuzz/%.o $(addprefix obj/fuzz/,libsupport.a libsampler.a libmixedframes.a)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(JSON_LIBS) $(PROTOBUF_LIBS) $(LIBS) -lm

# The other fuzzers write their own seeds as they start. These are small, so that a mutation seldom hits padding.
# With pages of one byte, a library is the same in memory as in its file.
FUZZ_SPECIMENS = $(addprefix obj/fuzz/seeds/elf/,library library-compressed object object-debug-frame)
FUZZ_SMALL_LIBRARY = -shared -nostdlib -Wl,--build-id,-z,noseparate-code,-z,norelro,-z,max-page-size=1
obj/fuzz/seeds/elf/library: SPECIMEN_FLAGS = $(FUZZ_SMALL_LIBRARY) -gdwarf-5
obj/fuzz/seeds/elf/library-compressed: SPECIMEN_FLAGS = $(FUZZ_SMALL_LIBRARY) -gdwarf-4 -gz
obj/fuzz/seeds/elf/object: SPECIMEN_FLAGS = -c -gdwarf-4
obj/fuzz/seeds/elf/object-debug-frame: SPECIMEN_FLAGS = -c -gdwarf-5 -fno-asynchronous-unwind-tables -fno-unwind-tables
FUZZ_EXTENSION = obj/fuzz/seeds/definitions/extension
$(FUZZ_EXTENSION): SPECIMEN_FLAGS = $(FUZZ_SMALL_LIBRARY) -s
$(FUZZ_EXTENSION): $(srcdir)/tests/fuzz/specimens/extension.c
$(FUZZ_SPECIMENS): $(srcdir)/tests/fuzz/specimens/functions.c
$(FUZZ_SPECIMENS) $(FUZZ_EXTENSION):
	@mkdir -p $(@D)
	$(FUZZ_CC) -O2 -fPIC -fdebug-compilation-dir=. -ffile-prefix-map=$(<D)=. $(SPECIMEN_FLAGS) -o $@ $<

fuzz/elf fuzz-short/elf: $(FUZZ_SPECIMENS)
fuzz/definitions fuzz-short/definitions: $(FUZZ_EXTENSION)

# The library copes when malloc refuses an absurd size, and so malloc must be allowed to.
FUZZ_RUN = mkdir -p obj/fuzz/seeds/$* obj/fuzz/failures && \
	MIXEDFRAMES_SEEDS=obj/fuzz/seeds/$* ASAN_OPTIONS=allocator_may_return_null=1 \
	UBSAN_OPTIONS=print_stacktrace=1 $< -timeout=$(FUZZ_TIMEOUT) -artifact_prefix=obj/fuzz/failures/$*-

$(FUZZERS:%=fuzz/%): fuzz/%: obj/fuzz/bin/%
	@mkdir -p obj/fuzz/corpus/$*
	$(FUZZ_RUN) -max_total_time=$(FUZZ_SECONDS) $(FUZZ_FLAGS) obj/fuzz/corpus/$* obj/fuzz/seeds/$*

# Each of its runs spells a whole heap.
fuzz-short/objects: FUZZ_SHORT_RUNS = 1500
# A damaged section can make each run search megabytes.
fuzz-short/definitions: FUZZ_SHORT_RUNS = 2000

# Its runs compress, and go through files.
fuzz-short/dump_lines: FUZZ_SHORT_RUNS = 3000

# Each of their runs writes every format.
fuzz-short/saved_folded fuzz-short/saved_pprof fuzz-short/x86_64_hotspot: FUZZ_SHORT_RUNS = 3000

# Compared values include our own addresses, which differ from run to run, so they must not steer this one.
$(FUZZERS:%=fuzz-short/%): fuzz-short/%: obj/fuzz/bin/%
	@rm -rf obj/fuzz/short/$* && mkdir -p obj/fuzz/short/$*
	@$(FUZZ_RUN) -seed=1 -runs=$(FUZZ_SHORT_RUNS) -use_cmp=0 -reload=0 $(FUZZ_FLAGS) obj/fuzz/short/$* \
		obj/fuzz/seeds/$* >obj/fuzz/short/$*.log 2>&1 || { cat obj/fuzz/short/$*.log; false; }
	@echo "$*: $$(grep DONE obj/fuzz/short/$*.log)"

-include $(FUZZ_OBJECTS:.o=.d)
