// SPDX-License-Identifier: MIT
/* Fills in struct hotspot, once, from libjvm's tables and its generated code. */
#define _GNU_SOURCE
#include "hotspot.h"

/* The tables give offsets, but not the shape of frames or of debug information. */
#define SUPPORTED_VERSION	17
#define NOT_FOUND		(~0ULL)

static struct object libjvm;

static uint64_t exported(const char *name)
{
	uint64_t addr = object_export(&libjvm, name, STT_OBJECT);

	return addr ? load_word(addr) : 0;
}

static const char *string_at(uint64_t addr)
{
	return (const char *)load_word(addr);
}

static uint64_t find_field(const char *class, const char *field)
{
	uint64_t type_name = exported("gHotSpotVMStructEntryTypeNameOffset");
	uint64_t field_name = exported("gHotSpotVMStructEntryFieldNameOffset");
	uint64_t stride = exported("gHotSpotVMStructEntryArrayStride");
	uint64_t entry = exported("gHotSpotVMStructs");

	for (; entry && stride && string_at(entry + type_name); entry += stride) {
		if (strcmp(string_at(entry + type_name), class) != 0 ||
		    strcmp(string_at(entry + field_name), field) != 0)
			continue;
		if (load_int(entry + exported("gHotSpotVMStructEntryIsStaticOffset")))
			return load_word(entry + exported("gHotSpotVMStructEntryAddressOffset"));
		return load_word(entry + exported("gHotSpotVMStructEntryOffsetOffset"));
	}
	return NOT_FOUND;
}

static uint64_t find_size(const char *class)
{
	uint64_t type_name = exported("gHotSpotVMTypeEntryTypeNameOffset");
	uint64_t stride = exported("gHotSpotVMTypeEntryArrayStride");
	uint64_t entry = exported("gHotSpotVMTypes");

	for (; entry && stride && string_at(entry + type_name); entry += stride) {
		if (!strcmp(string_at(entry + type_name), class))
			return load_word(entry + exported("gHotSpotVMTypeEntrySizeOffset"));
	}
	return NOT_FOUND;
}

#define WANT_FIELD(class, field)	{ #class, #field, &vm.class##field }
#define WANT_SIZE(class)		{ #class, NULL, &vm.class##_sizeof }

static const struct {
	const char *class;
	const char *field;
	uint64_t *value;
} wanted[] = {
	WANT_FIELD(Abstract_VM_Version, _vm_major_version),
	WANT_FIELD(AbstractInterpreter, _code),
	WANT_FIELD(CodeBlob, _code_begin),
	WANT_FIELD(CodeBlob, _frame_complete_offset),
	WANT_FIELD(CodeBlob, _frame_size),
	WANT_FIELD(CodeBlob, _header_size),
	WANT_FIELD(CodeBlob, _name),
	WANT_FIELD(CodeBlob, _size),
	WANT_FIELD(CodeCache, _heaps),
	WANT_FIELD(CodeCache, _high_bound),
	WANT_FIELD(CodeCache, _low_bound),
	WANT_FIELD(CodeHeap, _log2_segment_size),
	WANT_FIELD(CodeHeap, _memory),
	WANT_FIELD(CodeHeap, _segmap),
	WANT_FIELD(CompiledMethod, _deopt_handler_begin),
	WANT_FIELD(CompiledMethod, _deopt_mh_handler_begin),
	WANT_FIELD(CompiledMethod, _method),
	WANT_FIELD(CompiledMethod, _scopes_data_begin),
	WANT_FIELD(ConstMethod, _constants),
	WANT_FIELD(ConstMethod, _name_index),
	WANT_FIELD(ConstantPool, _pool_holder),
	WANT_FIELD(GrowableArrayBase, _len),
	WANT_FIELD(InterpreterCodelet, _description),
	WANT_FIELD(InterpreterCodelet, _size),
	WANT_FIELD(JVMFlag, _addr),
	WANT_FIELD(JVMFlag, _flags),
	WANT_FIELD(JVMFlag, _name),
	WANT_FIELD(Klass, _name),
	WANT_FIELD(Method, _constMethod),
	WANT_FIELD(PcDesc, _pc_offset),
	WANT_FIELD(PcDesc, _scope_decode_offset),
	WANT_FIELD(StubQueue, _queue_end),
	WANT_FIELD(StubQueue, _stub_buffer),
	WANT_FIELD(StubRoutines, _call_stub_return_address),
	WANT_FIELD(Symbol, _body),
	WANT_FIELD(Symbol, _length),
	WANT_FIELD(Threads, _number_of_threads),
	WANT_FIELD(VirtualSpace, _high),
	WANT_FIELD(VirtualSpace, _low),
	WANT_FIELD(nmethod, _dependencies_offset),
	WANT_FIELD(nmethod, _metadata_offset),
	WANT_FIELD(nmethod, _orig_pc_offset),
	WANT_FIELD(nmethod, _osr_entry_point),
	WANT_FIELD(nmethod, _scopes_pcs_offset),
	WANT_FIELD(nmethod, _stub_offset),
	WANT_FIELD(nmethod, _verified_entry_point),
	{ "GrowableArray<int>", "_data", &vm.GrowableArray_data },
	{ "HeapBlock::Header", "_used", &vm.HeapBlock_used },
	{ "JVMFlag", "flags", &vm.flag_table },
	{ "JVMFlag", "numFlags", &vm.nr_flags },
	WANT_SIZE(ConstantPool),
	WANT_SIZE(HeapBlock),
	WANT_SIZE(JVMFlag),
	WANT_SIZE(PcDesc),
	WANT_SIZE(nmethod),
};

static bool read_wanted(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		const char *class = wanted[i].class, *field = wanted[i].field;

		*wanted[i].value = field ? find_field(class, field) : find_size(class);
		if (*wanted[i].value == NOT_FOUND) {
			adapter_refuse(&hotspot_adapter, "this JVM does not describe %s::%s", class,
				       field ? field : "its size");
			return false;
		}
	}
	return true;
}

static void find_libjvm_text(void)
{
	for (int i = 0; i < libjvm.nr_phdrs; i++) {
		const Elf64_Phdr *phdr = &libjvm.phdrs[i];

		if (phdr->p_type == PT_LOAD && phdr->p_flags & PF_X) {
			vm.libjvm.start = libjvm.base + phdr->p_vaddr;
			vm.libjvm.end = vm.libjvm.start + phdr->p_memsz;
		}
	}
}

bool hotspot_read_layout(const struct object *object)
{
	uint64_t version;

	libjvm = *object;
	version = find_field("Abstract_VM_Version", "_vm_major_version");
	if (version == NOT_FOUND) {
		adapter_refuse(&hotspot_adapter, "this JVM is not HotSpot");
		return false;
	}
	if (load_int(version) != SUPPORTED_VERSION) {
		adapter_refuse(&hotspot_adapter, "HotSpot %d is not supported, only %d",
			       load_int(version), SUPPORTED_VERSION);
		return false;
	}
	find_libjvm_text();
	return read_wanted();
}

static uint64_t search_code(struct span code, const char *bytes)
{
	return (uintptr_t)memmem((const void *)code.start, code.end - code.start,
				 bytes, strlen(bytes));
}

static void add_method_entry(struct span code)
{
	vm.entries[vm.nr_entries++] = (struct method_entry) {
		.code = code,
		/* pop rax; lea r14, [rsp + rcx * 8 - 8] */
		.pop = search_code(code, "\x58\x4c\x8d\x74\xcc\xf8"),
		/* push rax; push rbp; mov rbp, rsp; push r13 */
		.push = search_code(code, "\x50\x55\x48\x8b\xec\x41\x55"),
	};
}

static void read_interpreter(uint64_t queue)
{
	static const char prefix[] = "method entry point";
	struct span codelet;

	vm.interpreter.start = load_word(queue + vm.StubQueue_stub_buffer);
	vm.interpreter.end = vm.interpreter.start + load_int(queue + vm.StubQueue_queue_end);

	for (codelet.start = vm.interpreter.start; codelet.start < vm.interpreter.end;
	     codelet.start = codelet.end) {
		const char *text = string_at(codelet.start + vm.InterpreterCodelet_description);

		codelet.end = codelet.start + load_int(codelet.start + vm.InterpreterCodelet_size);
		if (codelet.end <= codelet.start || vm.nr_entries == MAX_METHOD_ENTRIES)
			break;
		if (text && !strncmp(text, prefix, sizeof(prefix) - 1))
			add_method_entry(codelet);
	}
}

/* The call stub's frame is whole from its "mov rbp, rsp" to its "pop rbp". */
static bool read_call_stub(void)
{
	uint64_t ret = load_word(vm.StubRoutines_call_stub_return_address);
	struct blob blob;

	if (!find_blob(&blob, ret))
		return false;
	vm.call_stub_return = ret;
	vm.call_stub.end = search_code((struct span) { ret, blob.extent.end }, "\x5d\xc3");
	for (uint64_t pc = ret; pc > blob.code && !vm.call_stub.start; pc--) {
		if (CODE_IS(blob.extent, pc - 4, "\x55\x48\x8b\xec\x48\x83\xec"))
			vm.call_stub.start = pc;
	}
	return vm.call_stub.start && vm.call_stub.end++;
}

bool hotspot_has_code(void)
{
	uint64_t queue = load_word(vm.AbstractInterpreter_code);

	return queue && load_int(queue + vm.StubQueue_queue_end);
}

bool hotspot_read_code(void)
{
	uint64_t heaps = load_word(vm.CodeCache_heaps);
	uint64_t queue = load_word(vm.AbstractInterpreter_code);
	int nr_heaps = heaps ? load_int(heaps + vm.GrowableArrayBase_len) : 0;

	vm.code_cache.start = load_word(vm.CodeCache_low_bound);
	vm.code_cache.end = load_word(vm.CodeCache_high_bound);
	for (int i = 0; i < nr_heaps && i < MAX_HEAPS; i++) {
		vm.heaps[i] = load_word(load_word(heaps + vm.GrowableArray_data) + i * WORD);
		vm.nr_heaps++;
	}

	if (nr_heaps > MAX_HEAPS || !read_call_stub()) {
		adapter_refuse(&hotspot_adapter,
			       "this JVM's generated code is not that of HotSpot on x86-64");
		return false;
	}
	read_interpreter(queue);
	return true;
}
