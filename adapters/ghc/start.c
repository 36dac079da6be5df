// SPDX-License-Identifier: MIT
/* Recognizes a program that GHC's runtime is linked into, by its symbols. */
#include <stdio.h>

#include "ghc.h"

#define SUPPORTED	"GHC 9.0."
#define RUN		"StgRunIsImplementedInAssembler"
/* The version, and how an .eh_frame_hdr with a sorted table encodes its three parts. */
#define SORTED_INDEX	0x3b031b01
#define MAX_SEARCHED	256
/* mov $imm32, %edx */
#define THIRD_ARGUMENT	0xba

static const Elf64_Phdr *find_segment(const struct object *object, uint32_t type)
{
	for (int i = 0; i < object->nr_phdrs; i++) {
		if (object->phdrs[i].p_type == type)
			return &object->phdrs[i];
	}
	return NULL;
}

/* Code that has an info table counts as an object. */
static struct span find_span(const struct object *object, const char *name)
{
	Elf64_Sym symbol;

	if (!object_file_symbol(object, name, STT_FUNC, &symbol) &&
	    !object_file_symbol(object, name, STT_OBJECT, &symbol))
		return (struct span) {};
	symbol.st_value += object->base;
	return (struct span) { symbol.st_value, symbol.st_value + symbol.st_size };
}

/* Only "+RTS --info" knows it, and prints it before any other value. */
static void read_version(struct settings *settings, const struct object *object)
{
	uint64_t code = object_private(object, "printRtsInfo", STT_FUNC);
	char text[16] = "";
	uint8_t byte = 0;

	for (int i = 0; code && i < MAX_SEARCHED && byte != THIRD_ARGUMENT; i++)
		target_read(&byte, code++, sizeof(byte));
	code = byte == THIRD_ARGUMENT ? (uint32_t)target_int(code) : 0;
	if (!object_segment(object, PT_LOAD, code) || !target_string(text, sizeof(text), code) ||
	    !text[0] || text[strspn(text, "0123456789.")])
		snprintf(settings->version, sizeof(settings->version), "an unknown GHC");
	else
		snprintf(settings->version, sizeof(settings->version), "GHC %s", text);
}

static bool find_code(struct ghc *ghc, const struct object *object)
{
	const Elf64_Phdr *text;

	ghc->run = find_span(object, RUN);
	ghc->run_return = object_private(object, "StgReturn", STT_NOTYPE);
	ghc->collect = object_private(object, "stg_gc_noregs", STT_FUNC);
	ghc->suspend = object_private(object, "suspendThread", STT_FUNC);
	ghc->resume = object_private(object, "resumeThread", STT_FUNC);
	ghc->barf = object_private(object, "barf", STT_FUNC);
	text = object_segment(object, PT_LOAD, ghc->run.start);
	if (!text || !ghc->run_return || !ghc->suspend || !ghc->resume || !ghc->barf)
		return false;
	ghc->text.start = object->base + text->p_vaddr;
	ghc->text.end = ghc->text.start + text->p_filesz;
	return true;
}

/* The linker drops those that the program does not use. */
static void find_unpackers(struct ghc *ghc, const struct object *object)
{
	static const char *const names[NR_UNPACKERS] = {
		"stg_PAP_apply", "stg_AP_info", "stg_AP_NOUPD_info", "stg_AP_STACK_info",
		"stg_AP_STACK_NOUPD_info",
	};

	for (int i = 0; i < NR_UNPACKERS; i++)
		ghc->unpackers[i] = find_span(object, names[i]);
}

static bool find_index(struct ghc *ghc, const struct object *object)
{
	const Elf64_Phdr *index = find_segment(object, PT_GNU_EH_FRAME);

	ghc->eh_frame_hdr = index ? object->base + index->p_vaddr : 0;
	return target_int(ghc->eh_frame_hdr) == SORTED_INDEX;
}

/* The program's thread-local variables end at the thread pointer. */
static bool find_task(struct ghc *ghc, const struct object *object)
{
	const Elf64_Phdr *tls = find_segment(object, PT_TLS);
	Elf64_Sym symbol;

	ghc->threaded = tls && object_file_symbol(object, "my_task", STT_TLS, &symbol);
	if (ghc->threaded)
		ghc->task = symbol.st_value - tls->p_memsz -
			    (-(tls->p_vaddr + tls->p_memsz) & ((tls->p_align ?: 1) - 1));
	else
		ghc->task = object_private_word(object, "my_task");
	return ghc->task;
}

/* Returns why the program cannot be described, or NULL. */
static const char *examine(struct ghc *ghc, const struct object *object)
{
	if (object->path[0])
		return "is linked dynamically";
	if (!find_span(object, RUN).start)
		return "is stripped";
	if (strncmp(ghc->settings.version, SUPPORTED, strlen(SUPPORTED)) != 0)
		return "is not supported, only " SUPPORTED "x";
	if (object_private(object, "enterFunCCS", STT_FUNC))
		return "is built for profiling";
	if (!find_code(ghc, object) || !find_index(ghc, object) || !find_task(ghc, object))
		return "lacks a symbol or a table";
	find_unpackers(ghc, object);
	return NULL;
}

static struct adapter ghc_adapter;

static enum verdict describe(struct settings *settings, const struct object *object)
{
	struct ghc *ghc = (struct ghc *)settings;
	const char *fault;

	read_version(settings, object);
	fault = examine(ghc, object);
	if (fault) {
		adapter_refuse(&ghc_adapter, "%s %s", settings->version, fault);
		return REFUSED;
	}
	settings->ranges[0].start = ghc->text.start;
	settings->ranges[0].end = ghc->text.end;
	settings->nr_ranges = 1;
	return DESCRIBED;
}

static struct adapter ghc_adapter = {
	.name		= "ghc",
	.frames		= "haskell",
	.symbol		= "stg_stop_thread_info",
	.symbol_type	= STT_OBJECT,
	.size		= sizeof(struct ghc),
	.describe	= describe,
	.callback	= ghc_callback,
};
LIST_ADAPTER(ghc_adapter);
