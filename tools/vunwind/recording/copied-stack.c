// SPDX-License-Identifier: GPL-2.0
/*
 * libdwfl walks a copy of the stack. One session serves as long as the objects
 * that it knows are those of the stacks, and starts afresh when one is not.
 */
#include <unistd.h>

#include "machine/machine.h"
#include "recording/copied-stack.h"
#include "symbols/elf-file.h"

#define MAX_FRAMES	UNWIND_UPCALL_MAX_DEPTH

static struct walk {
	Dwfl *session;
	bool attached, stale;
	const struct sample *sample;
	GArray *frames;
} walk;

static u64 register_value(unsigned int number)
{
	u64 mask = walk.sample->stamp.event->attr.sample_regs_user, bit = 1ULL << number;

	if (!(mask & bit))
		return 0;
	return walk.sample->fields.registers[__builtin_popcountll(mask & (bit - 1))];
}

static pid_t next_thread(Dwfl *session, void *arg, void **thread)
{
	bool first = !*thread;

	*thread = &walk;
	return first;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *arg)
{
	struct cursor stack = { walk.sample->fields.stack, walk.sample->fields.stack_size };

	take(&stack, address - register_value(machine.sp), 1);
	*word = take_u64(&stack);
	return !stack.overrun;
}

static bool set_registers(Dwfl_Thread *thread, void *arg)
{
	Dwarf_Word values[MACHINE_MAX_REGISTERS];

	for (size_t i = 0; i < machine.nr_registers; i++)
		values[i] = register_value(machine.registers[i]);
	dwfl_thread_state_register_pc(thread, register_value(machine.ip));
	return dwfl_thread_state_registers(thread, 0, machine.nr_registers, values);
}

/* Makes the object at @address known. False if the session has another there. */
static bool report(u64 address)
{
	const struct mapping *mapping = find_mapping(walk.sample, address);
	Dwfl_Module *module = dwfl_addrmodule(walk.session, address);
	u64 linked, bias;
	Dwarf_Addr known;
	void **object;
	int fd;

	if (!mapping || !object_address(mapping->object, address - mapping->start + mapping->offset,
					&linked))
		return true;
	bias = address - linked;
	if (module) {
		Dwarf_Addr start, end;

		dwfl_module_info(module, &object, &start, &end, NULL, NULL, NULL, NULL);
		if (address >= start && address < end)
			return *object == mapping->object && dwfl_module_getelf(module, &known) &&
			       known == bias;
	}

	fd = elf_file_find(mapping->object->path, &mapping->object->id);
	if (fd < 0)
		return true;
	dwfl_report_begin_add(walk.session);
	module = dwfl_report_elf(walk.session, mapping->object->path, mapping->object->path, fd,
				 bias, true);
	dwfl_report_end(walk.session, NULL, NULL);
	if (!module) {
		close(fd);
		return false;
	}
	dwfl_module_info(module, &object, NULL, NULL, NULL, NULL, NULL, NULL);
	*object = mapping->object;
	return true;
}

static int on_frame(Dwfl_Frame *frame, void *arg)
{
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, NULL))
		return DWARF_CB_ABORT;
	g_array_append_val(walk.frames, pc);
	walk.stale = !report(pc - (walk.frames->len > 1));
	return walk.stale || walk.frames->len == MAX_FRAMES ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static void try_to_walk(void)
{
	static const Dwfl_Callbacks finders = { .find_debuginfo = dwfl_standard_find_debuginfo };
	static const Dwfl_Thread_Callbacks readers = {
		.next_thread = next_thread,
		.memory_read = read_word,
		.set_initial_registers = set_registers,
	};

	if (walk.stale || !walk.session) {
		dwfl_end(walk.session);
		walk.session = dwfl_begin(&finders);
		walk.attached = false;
		if (!walk.session)
			fail("libdwfl: %s", dwfl_errmsg(-1));
	}
	g_array_set_size(walk.frames, 0);
	walk.stale = !report(register_value(machine.ip));
	if (walk.stale)
		return;
	/* It learns the architecture from an object. */
	if (!walk.attached)
		walk.attached = dwfl_attach_state(walk.session, NULL, 1, &readers, NULL);
	if (walk.attached)
		dwfl_getthread_frames(walk.session, 1, on_frame, NULL);
}

static void add_frame(u64 address)
{
	g_array_append_val(walk.frames, address);
}

u64 *unwind_copied_stack(const struct sample *sample, u32 *nr)
{
	const struct fields *fields = &sample->fields;

	if (!fields->nr_calls && !fields->stack)
		return NULL;

	walk.sample = sample;
	walk.frames = g_array_new(false, false, sizeof(u64));
	if (fields->nr_calls) {
		add_frame(fields->ip && !sample->kernel.nr ? *fields->ip : fields->calls[0].to);
		/* A caller's address is taken to lie after the start of its call. */
		for (u32 i = 0; i < fields->nr_calls; i++)
			add_frame(fields->calls[i].from + 1);
	} else {
		try_to_walk();
		if (walk.stale)
			try_to_walk();
		if (!walk.frames->len)
			add_frame(register_value(machine.ip));
	}
	*nr = walk.frames->len;
	return (u64 *)g_array_free(walk.frames, false);
}
