/* SPDX-License-Identifier: MIT */
/*
 * What the adapter takes from libjvm's tables, each with the first and the last
 * version that must have it. FIELD gives a member CLASS_FIELD, ALIAS one of the
 * name in front, and SIZE gives CLASS_sizeof. A static field's is its address.
 */
#ifndef VUNWIND_HOTSPOT_FIELDS_H
#define VUNWIND_HOTSPOT_FIELDS_H

#define HOTSPOT_FIELDS(FIELD, ALIAS, SIZE)						\
	FIELD(Abstract_VM_Version, _vm_major_version, 17, 25)				\
	FIELD(Abstract_VM_Version, _vm_minor_version, 17, 25)				\
	FIELD(Abstract_VM_Version, _vm_security_version, 17, 25)			\
	FIELD(AbstractInterpreter, _code, 17, 25)					\
	FIELD(CodeBlob, _code_begin, 17, 21)						\
	FIELD(CodeBlob, _code_offset, 25, 25)						\
	FIELD(CodeBlob, _frame_complete_offset, 17, 25)					\
	FIELD(CodeBlob, _frame_size, 17, 25)						\
	FIELD(CodeBlob, _header_size, 17, 25)						\
	FIELD(CodeBlob, _mutable_data, 25, 25)						\
	FIELD(CodeBlob, _name, 17, 25)							\
	FIELD(CodeBlob, _oop_maps, 17, 25)						\
	FIELD(CodeBlob, _relocation_size, 25, 25)					\
	FIELD(CodeBlob, _size, 17, 25)							\
	FIELD(CodeCache, _heaps, 17, 25)						\
	FIELD(CodeCache, _high_bound, 17, 25)						\
	FIELD(CodeCache, _low_bound, 17, 25)						\
	FIELD(CodeHeap, _log2_segment_size, 17, 25)					\
	FIELD(CodeHeap, _memory, 17, 25)						\
	FIELD(CodeHeap, _segmap, 17, 25)						\
	FIELD(CompiledMethod, _deopt_handler_begin, 17, 21)				\
	FIELD(CompiledMethod, _deopt_mh_handler_begin, 17, 21)				\
	FIELD(CompiledMethod, _scopes_data_begin, 17, 21)				\
	FIELD(ConstMethod, _code_size, 17, 25)						\
	FIELD(ConstMethod, _constants, 17, 25)						\
	FIELD(ConstMethod, _name_index, 17, 25)						\
	FIELD(ConstantPool, _pool_holder, 17, 25)					\
	FIELD(ConstantPool, _source_file_name_index, 17, 25)				\
	FIELD(GrowableArrayBase, _len, 17, 25)						\
	FIELD(ImmutableOopMapSet, _count, 17, 25)					\
	FIELD(InstanceKlass, _constants, 21, 25)					\
	FIELD(InstanceKlass, _fieldinfo_stream, 21, 25)					\
	FIELD(InstanceKlass, _methods, 21, 25)						\
	FIELD(InterpreterCodelet, _description, 17, 25)					\
	FIELD(InterpreterCodelet, _size, 17, 25)					\
	FIELD(JVMFlag, _addr, 17, 25)							\
	FIELD(JVMFlag, _flags, 17, 25)							\
	FIELD(JVMFlag, _name, 17, 25)							\
	FIELD(JavaFrameAnchor, _last_Java_sp, 17, 25)					\
	FIELD(JavaThread, _anchor, 17, 25)						\
	FIELD(JavaThread, _stack_base, 21, 25)						\
	FIELD(JavaThread, _stack_size, 21, 25)						\
	FIELD(Klass, _layout_helper, 21, 25)						\
	FIELD(Klass, _name, 17, 25)							\
	FIELD(Method, _constMethod, 17, 25)						\
	FIELD(PcDesc, _pc_offset, 17, 25)						\
	FIELD(PcDesc, _scope_decode_offset, 17, 25)					\
	FIELD(StubQueue, _queue_end, 17, 25)						\
	FIELD(StubQueue, _stub_buffer, 17, 25)						\
	FIELD(StubRoutines, _call_stub_return_address, 17, 25)				\
	FIELD(Symbol, _body, 17, 25)							\
	FIELD(Symbol, _length, 17, 25)							\
	FIELD(Threads, _number_of_threads, 17, 25)					\
	FIELD(ThreadsList, _length, 21, 25)						\
	FIELD(ThreadsList, _threads, 21, 25)						\
	FIELD(ThreadsSMRSupport, _java_thread_list, 21, 25)				\
	FIELD(VirtualSpace, _high, 17, 25)						\
	FIELD(VirtualSpace, _low, 17, 25)						\
	FIELD(nmethod, _compile_id, 17, 25)						\
	FIELD(nmethod, _deopt_handler_offset, 25, 25)					\
	FIELD(nmethod, _deopt_mh_handler_offset, 25, 25)				\
	FIELD(nmethod, _dependencies_offset, 17, 21)					\
	FIELD(nmethod, _immutable_data, 25, 25)						\
	FIELD(nmethod, _metadata_offset, 17, 21)					\
	FIELD(nmethod, _method, 25, 25)							\
	FIELD(nmethod, _orig_pc_offset, 17, 25)						\
	FIELD(nmethod, _osr_entry_point, 17, 25)					\
	FIELD(nmethod, _scopes_data_offset, 25, 25)					\
	FIELD(nmethod, _scopes_pcs_offset, 17, 25)					\
	FIELD(nmethod, _stub_offset, 17, 25)						\
	FIELD(nmethod, _verified_entry_offset, 25, 25)					\
	FIELD(nmethod, _verified_entry_point, 17, 21)					\
	FIELD(CompiledMethod, _method, 17, 21)						\
	ALIAS(Array_bytes, "Array<u1>", "_data", 21, 25)				\
	ALIAS(Array_length, "Array<int>", "_length", 21, 25)				\
	ALIAS(Array_methods, "Array<Method*>", "_data", 21, 25)				\
	ALIAS(ConstMethod_flags, "ConstMethod", "_flags", 17, 17)			\
	ALIAS(ConstMethod_misc_flags, "ConstMethod", "_flags._flags", 21, 25)		\
	ALIAS(GrowableArray_data, "GrowableArray<int>", "_data", 17, 25)		\
	ALIAS(HeapBlock_length, "HeapBlock::Header", "_length", 17, 25)			\
	ALIAS(HeapBlock_used, "HeapBlock::Header", "_used", 17, 25)			\
	ALIAS(flag_table, "JVMFlag", "flags", 17, 25)					\
	ALIAS(nr_flags, "JVMFlag", "numFlags", 17, 25)					\
	ALIAS(narrow_oop_base, "CompressedOops", "_narrow_oop._base", 21, 21)		\
	ALIAS(narrow_oop_shift, "CompressedOops", "_narrow_oop._shift", 21, 21)		\
	FIELD(CompressedOops, _base, 25, 25)						\
	FIELD(CompressedOops, _shift, 25, 25)						\
	ALIAS(vm_classes, "vmClasses",							\
	      "_klasses[static_cast<int>(vmClassID::Object_klass_knum)]", 21, 25)	\
	ALIAS(vm_symbols, "Symbol", "_vm_symbols[0]", 21, 25)				\
	SIZE(ConstMethod)								\
	SIZE(ConstantPool)								\
	SIZE(HeapBlock)									\
	SIZE(JVMFlag)									\
	SIZE(PcDesc)									\
	SIZE(nmethod)

#endif /* VUNWIND_HOTSPOT_FIELDS_H */
