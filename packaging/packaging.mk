# The static programs, and the wheel that holds them; see docs/install.md.
# They are linked from the usual objects. What they do differently is in packaging/static.

.PHONY: static wheel clean-packaging

STATIC_PROGRAMS = $(PROGRAMS:bin/%=static/%)
STATIC_SOURCES := $(call find,packaging/static,*.c)
STATIC_OBJECTS = $(patsubst %.c,obj/%.o,$(filter-out $(if $(filter -lbpf,$(LIBS)),,%/kernel_types.c),$(STATIC_SOURCES)))
# A shared library names the libraries that it needs, but an archive does not. Only newer builds of lz4 need xxhash.
INDIRECT_LIBS = -lbz2 $(if $(filter -lunwind%,$(LIBS)),-lunwind) $(wildcard $(shell $(CC) -print-file-name=libxxhash.a))
# zlib comes first, since some builds of libelf.a have a crc32 of their own.
STATIC_LIBS = -Wl,--start-group -lz $(CURSES_LIBS) $(JSON_LIBS) $(PROTOBUF_LIBS) $(LIBS) $(INDIRECT_LIBS) -lm \
	-Wl,--end-group
# The linker sends each call of these to a function in packaging/static.
WRAPPED = main arguments_show_help setlocale __open_nocancel __libc_dlopen_mode getenv tmpfile \
	btf__load_vmlinux_btf dlopen
STATIC_LINK = $(LINK) -static

# What is built in, from this machine. Both are the same for every little-endian CPU.
UTF8_CTYPE = $(firstword $(wildcard /usr/lib/locale/C.utf8/LC_CTYPE /usr/lib/locale/C.UTF-8/LC_CTYPE))
TERMINALS = xterm xterm-256color screen screen-256color tmux tmux-256color linux vt100 vt220

static: $(STATIC_PROGRAMS)

static/pstack-mixed: $(filter-out %/shell/input.o,$(DUMP_OBJECTS)) obj/packaging/plain_input.o
static/poorman-sample: $(RECORD_OBJECTS)
$(STATIC_PROGRAMS): $(COMMON_OBJECTS) $(STATIC_OBJECTS) $(ARCHIVE) static/NOTICES
	$(STATIC_LINK) -s -Wl,--gc-sections $(WRAPPED:%=-Wl,--wrap=%) -o $@ $(filter %.o,$^) $(ARCHIVE) $(STATIC_LIBS)

obj/packaging/%.o: INCLUDES = $(PROGRAM_INCLUDES) $(LIBRARY_INCLUDES)
obj/packaging/static/notices.o: static/NOTICES
obj/packaging/static/locale.o: obj/packaging/LC_CTYPE
obj/packaging/static/terminals.o: obj/packaging/terminals

# readline would put the whole program under the GPL.
obj/packaging/plain_input.o: $(srcdir)/sampler/shell/input.c Makefile | obj/include/mixedframes.h
	@mkdir -p $(@D)
	$(COMPILE) -UHAVE_READLINE -c -o $@ $<

obj/packaging/LC_CTYPE: $(UTF8_CTYPE)
	@mkdir -p $(@D)
	cp $(or $<,$(error the static programs need glibc's locale C.UTF-8, in /usr/lib/locale)) $@

obj/packaging/terminals: $(srcdir)/packaging/packaging.mk
	@mkdir -p $(@D)
	for name in $(TERMINALS); do entry=$$(infocmp -0 -q -Q2 $$name) && printf '%s\0' $$name $$entry || exit; done >$@

# The linker says which archives it takes. Each is a prerequisite too, so that an upgrade renews the notices.
obj/packaging/archives: Makefile $(srcdir)/packaging/packaging.mk \
		$(wildcard $(shell cat obj/packaging/archives 2>/dev/null))
	@mkdir -p $(@D)
	$(STATIC_LINK) -Wl,--trace,--defsym=main=0 -o $@.program $(STATIC_LIBS) >$@.trace
	grep '^/.*\.a$$' $@.trace | sort -u >$@

static/NOTICES: $(srcdir)/packaging/notices.py $(srcdir)/LICENSE obj/packaging/archives
	@mkdir -p $(@D)
	$(PYTHON) $< $(PACKAGE_VERSION) $(CPU) $(srcdir)/LICENSE $$(cat obj/packaging/archives) >$@

wheel: $(STATIC_PROGRAMS)
	$(PYTHON) $(srcdir)/packaging/wheel.py $(PACKAGE_VERSION) $(CPU) static $(srcdir)/LICENSE static/NOTICES $^

C_FILES += $(call find,packaging,*.[ch])
lint: $(addprefix lint-tidy/,$(STATIC_SOURCES))

clean: clean-packaging
clean-packaging:
	rm -rf static

-include $(STATIC_OBJECTS:.o=.d) obj/packaging/plain_input.d
