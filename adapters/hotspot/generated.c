// SPDX-License-Identifier: MIT
/* Finds the landmarks in the code that the JVM generates as it starts. */
#define _GNU_SOURCE
#include "hotspot.h"

#define MAX_CODELETS		1024
/* The continuations' stubs are among the first blobs of their heap. */
#define MAX_BLOCKS		1024
/* A landmark is no further than this from where its search starts. */
#define WINDOW			2048
#define MAX_CALL_STUB		1024

/* The first place in @code that has @bytes, or 0. */
static uint64_t search(struct span code, const char *bytes)
{
	size_t len = code.end - code.start < WINDOW ? code.end - code.start : WINDOW;
	char copy[WINDOW];
	const char *found;

	if (!target_read(copy, code.start, len))
		return 0;
	found = memmem(copy, len, bytes, strlen(bytes));
	return found ? code.start + (found - copy) : 0;
}

static void add_method_entry(struct hotspot *vm, struct span code)
{
	if (vm->nr_entries == MAX_METHOD_ENTRIES)
		return;
	vm->entries[vm->nr_entries++] = (struct method_entry) {
		.code = code,
		/* pop rax; lea r14, [rsp + rcx * 8 - 8] */
		.pop = search(code, "\x58\x4c\x8d\x74\xcc\xf8"),
		/* push rax; push rbp; mov rbp, rsp; push r13 */
		.push = search(code, "\x50\x55\x48\x8b\xec\x41\x55"),
	};
}

/* Returns whether the interpreter has its last part. */
static bool read_interpreter(struct hotspot *vm, uint64_t queue)
{
	struct span codelet;
	char text[64];

	vm->interpreter.start = target_word(queue + vm->StubQueue_stub_buffer);
	vm->interpreter.end = vm->interpreter.start + target_int(queue + vm->StubQueue_queue_end);
	codelet.start = vm->interpreter.start;

	for (int i = 0; i < MAX_CODELETS && within(vm->interpreter, codelet.start); i++) {
		codelet.end = codelet.start +
			      target_int(codelet.start + vm->InterpreterCodelet_size);
		target_string(text, sizeof(text),
			      target_word(codelet.start + vm->InterpreterCodelet_description));
		if (strstr(text, "method entry point"))
			add_method_entry(vm, codelet);
		else if (!strcmp(text, "invoke return entry points"))
			vm->return_entries = codelet;
		else if (!strcmp(text, "deoptimization entry points"))
			return true;
		codelet.start = codelet.end;
	}
	return false;
}

/* Returns whether the JVM has as many heaps as it should. */
static bool read_heaps(struct hotspot *vm)
{
	uint64_t heaps = target_word(vm->CodeCache_heaps);
	uint64_t array = target_word(heaps + vm->GrowableArray_data);

	vm->code_cache.start = target_word(vm->CodeCache_low_bound);
	vm->code_cache.end = target_word(vm->CodeCache_high_bound);
	vm->nr_heaps = target_int(heaps + vm->GrowableArrayBase_len);
	if (vm->nr_heaps < 1 || vm->nr_heaps > MAX_HEAPS)
		return false;
	for (int i = 0; i < vm->nr_heaps; i++)
		vm->heaps[i] = target_word(array + i * WORD);
	return true;
}

/* The call stub's frame is whole from its "mov rbp, rsp" to its "pop rbp". */
static bool read_call_stub(struct hotspot *vm)
{
	uint64_t ret = target_word(vm->StubRoutines_call_stub_return_address);
	uint64_t pop = search((struct span) { ret, ret + MAX_CALL_STUB }, "\x5d\xc3");

	if (!pop || !within(vm->code_cache, ret))
		return false;
	vm->call_stub_return = ret;
	vm->call_stub.end = pop + 1;
	for (uint64_t pc = ret; pc > ret - MAX_CALL_STUB && !vm->call_stub.start; pc--) {
		if (search((struct span) { pc - 4, pc + 3 }, "\x55\x48\x8b\xec\x48\x83\xec"))
			vm->call_stub.start = pc;
	}
	return vm->call_stub.start;
}

/* The blob whose name starts with @prefix, in the heap that has the call stub. */
static struct span find_stubs(const struct hotspot *vm, uint64_t heap, const char *prefix)
{
	struct span memory = {
		.start	= target_word(heap + vm->CodeHeap_memory + vm->VirtualSpace_low),
		.end	= target_word(heap + vm->CodeHeap_memory + vm->VirtualSpace_high),
	};
	int shift = target_int(heap + vm->CodeHeap_log2_segment_size) & 15;
	uint64_t block = within(memory, vm->call_stub_return) ? memory.start : 0;
	char name[64];

	for (int i = 0; i < MAX_BLOCKS && within(memory, block); i++) {
		uint64_t blob = block + vm->HeapBlock_sizeof;

		if ((uint8_t)target_int(block + vm->HeapBlock_used) &&
		    target_string(name, sizeof(name), target_word(blob + vm->CodeBlob_name)) &&
		    !strncmp(name, prefix, strlen(prefix)))
			return (struct span) { blob, blob + target_int(blob + vm->CodeBlob_size) };
		block += (uint64_t)target_int(block + vm->HeapBlock_length) << shift;
	}
	return (struct span) {};
}

/* The return barrier is the first of its stubs to start with "mov rsp, [r15 + entry]". */
static bool read_return_barrier(struct hotspot *vm)
{
	struct continuations *cont = &vm->continuations;

	if (vm->version < 21 || !hotspot_flag_is_on(vm, "VMContinuations"))
		return true;
	for (int i = 0; i < vm->nr_heaps && !cont->stubs.start; i++)
		cont->stubs = find_stubs(vm, vm->heaps[i], "StubRoutines (continuation");
	cont->barrier = search(cont->stubs, "\x49\x8b\xa7");
	cont->thread_entry = target_int(cont->barrier + 3);
	return cont->barrier;
}

enum verdict hotspot_read_code(struct hotspot *vm)
{
	uint64_t queue = target_word(vm->AbstractInterpreter_code);

	if (!queue || !read_interpreter(vm, queue))
		return NOT_READY;
	if (read_heaps(vm) && read_call_stub(vm) && read_return_barrier(vm))
		return DESCRIBED;
	adapter_refuse(&hotspot_adapter, "this JVM's generated code is not that of %s on x86-64",
		       vm->settings.version);
	return REFUSED;
}
