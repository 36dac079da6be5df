// SPDX-License-Identifier: MIT
/* Finds a thread-local variable by the code that uses it, in each form that the ABI has. */
#include "../scan.h"
#include "../target.h"
#include "../tls.h"

/* Blocks that are laid out at the start lie this close below the thread pointer. */
#define MAX_STATIC		(16 << 20)

#define OPERAND			" ?? ?? ?? ??"
#define NEGATIVE		" ?? ?? ff ff"
#define LOAD_INDEX		"48 8d 3d" OPERAND	/* lea N(%rip), %rdi */
#define LOAD_INDEX_SIZE		7
#define LOAD_FIELD		" 48 8b 80" OPERAND	/* mov N(%rax), %rax */

/* The words that the instruction which ends at @end refers to. */
static bool read_slots(const struct object *object, uint64_t end, uint64_t *slots, size_t count)
{
	uint64_t addr = scan_operand(end);

	return addr && object_segment(object, PT_LOAD, addr) &&
	       target_read(slots, addr, count * WORD);
}

static bool take_index(struct tls_variable *variable, const struct object *object, uint64_t load)
{
	uint64_t index[2];

	if (!load || !read_slots(object, load + LOAD_INDEX_SIZE, index, 2) || !index[0])
		return false;
	variable->module = index[0];
	variable->offset = index[1];
	return true;
}

static bool take_offset(struct tls_variable *variable, int64_t offset)
{
	variable->offset = offset;
	return offset < 0 && offset > -MAX_STATIC;
}

static bool general_dynamic(struct tls_variable *variable, const struct object *object,
			    struct span code)
{
	uint64_t prefix = scan_code(code, "66 " LOAD_INDEX " 66");

	return prefix && take_index(variable, object, prefix + 1);
}

static bool local_dynamic(struct tls_variable *variable, const struct object *object,
			  struct span code, const char *pattern)
{
	if (!take_index(variable, object, scan_code(code, pattern)))
		return false;
	variable->offset += target_int(scan_past(code, pattern) - sizeof(int32_t));
	return true;
}

/* Its second word is an offset if the dynamic linker had room beside the thread pointer. */
static bool descriptor(struct tls_variable *variable, const struct object *object,
		       struct span code)
{
	uint64_t call = scan_past(code, "48 8d 05" OPERAND " ff 10"), slots[2];

	return call && read_slots(object, call - 2, slots, 2) && take_offset(variable, slots[1]);
}

static bool initial_exec(struct tls_variable *variable, const struct object *object,
			 struct span code)
{
	uint64_t offset;

	return read_slots(object, scan_past(code, "48 8b 05" OPERAND), &offset, 1) &&
	       take_offset(variable, offset);
}

static bool local_exec(struct tls_variable *variable, struct span code)
{
	uint64_t end = scan_past(code, "64 48 ?? ?? 25" NEGATIVE) ?:	/* %fs:N */
		       scan_past(code, "48 c7 c0" NEGATIVE) ?:		/* mov $N, %rax */
		       scan_past(code, "48 8d 80" NEGATIVE);		/* lea N(%rax), %rax */

	return end && take_offset(variable, target_int(end - sizeof(int32_t)));
}

bool tls_find(struct tls_variable *variable, const struct object *object, const char *function)
{
	struct span code = scan_export(object, function);

	if (code.start && scan_code(code, SCAN_JUMP) == code.start)
		code = scan_function(object, scan_operand(scan_past(code, SCAN_JUMP)));
	*variable = (struct tls_variable) {
		.is_glibc = object_any_function("gnu_get_libc_version"),
	};
	return general_dynamic(variable, object, code) ||
	       local_dynamic(variable, object, code, LOAD_INDEX " e8" OPERAND LOAD_FIELD) ||
	       local_dynamic(variable, object, code, LOAD_INDEX " ff 15" OPERAND LOAD_FIELD) ||
	       descriptor(variable, object, code) || local_exec(variable, code) ||
	       initial_exec(variable, object, code);
}
