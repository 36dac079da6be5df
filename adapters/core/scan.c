// SPDX-License-Identifier: MIT
/* Searches an object's code, constants and .eh_frame, a piece at a time. */
#define _GNU_SOURCE
#include <string.h>

#include "scan.h"
#include "target.h"

#define PIECE			4096
#define MAX_PATTERN		64
#define ANY_BYTE		(-1)
/* The target may claim any size. */
#define MAX_SEARCH		(64UL << 20)

/* Version 1, and the encodings that every linker uses. */
#define INDEX_FORMAT		0x3b031b01
#define DW_CFA_def_cfa		0x0c
#define DW_CFA_def_cfa_offset	0x0e

/* The start of .eh_frame_hdr, which entries follow. Their fields count from here. */
struct index {
	uint32_t format;
	int32_t eh_frame;
	uint32_t nr_entries;
};

struct index_entry {
	int32_t function;
	int32_t fde;
};

struct fde {
	uint32_t length;
	uint32_t cie;
	int32_t function;
	uint32_t size;
	uint8_t augmentation_size;
	uint8_t first_instruction;
};

static uint64_t find_index(const struct object *object)
{
	for (int i = 0; i < object->nr_phdrs; i++) {
		if (object->phdrs[i].p_type == PT_GNU_EH_FRAME)
			return object->base + object->phdrs[i].p_vaddr;
	}
	return 0;
}

/* The FDE of the last function that starts at or before @addr. */
static uint64_t find_fde(const struct object *object, uint64_t addr)
{
	uint64_t base = find_index(object), fde = 0;
	struct index_entry entry;
	struct index index;

	if (!target_read(&index, base, sizeof(index)) || index.format != INDEX_FORMAT)
		return 0;
	for (uint64_t low = 0, high = index.nr_entries; low < high;) {
		uint64_t middle = (low + high) / 2;

		if (!target_read(&entry, base + sizeof(index) + middle * sizeof(entry),
				 sizeof(entry)))
			return 0;
		if (base + entry.function <= addr) {
			fde = base + entry.fde;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return fde;
}

static struct span read_fde(const struct object *object, struct fde *fde, uint64_t addr)
{
	uint64_t start;

	if (!addr || !object_segment(object, PT_LOAD, addr + sizeof(*fde) - 1) ||
	    !target_read(fde, addr, sizeof(*fde)) || !fde->length || !fde->cie)
		return (struct span) {};
	start = addr + offsetof(struct fde, function) + fde->function;
	if (!object_segment(object, PT_LOAD, start) ||
	    !object_segment(object, PT_LOAD, start + fde->size - 1))
		return (struct span) {};
	return (struct span) { start, start + fde->size };
}

struct span scan_function(const struct object *object, uint64_t addr)
{
	struct fde fde;
	struct span code = read_fde(object, &fde, find_fde(object, addr));

	return within(code, addr) ? code : (struct span) {};
}

struct span scan_export(const struct object *object, const char *name)
{
	return scan_function(object, object_export(object, name, STT_FUNC));
}

/* Its FDE is the next one, and has a frame from its first byte on. */
struct span scan_cold_part(const struct object *object, uint64_t addr)
{
	uint64_t at = find_fde(object, addr);
	struct span cold;
	struct fde fde;

	if (!within(read_fde(object, &fde, at), addr))
		return (struct span) {};
	cold = read_fde(object, &fde, at + sizeof(fde.length) + fde.length);
	if (fde.augmentation_size || (fde.first_instruction != DW_CFA_def_cfa &&
				      fde.first_instruction != DW_CFA_def_cfa_offset))
		return (struct span) {};
	return cold;
}

/* Calls @match, which is like memmem(), on pieces that overlap. */
static uint64_t search(struct span span, const void *wanted, size_t len,
		       void *(*match)(const void *, size_t, const void *, size_t))
{
	char piece[PIECE + MAX_PATTERN];

	if (len > MAX_PATTERN || span.end - span.start > MAX_SEARCH)
		return 0;
	for (uint64_t at = span.start; at < span.end; at += PIECE) {
		size_t size = span.end - at < sizeof(piece) ? span.end - at : sizeof(piece);
		const char *found;

		if (!target_read(piece, at, size))
			break;
		found = match(piece, size, wanted, len);
		if (found)
			return at + (found - piece);
	}
	return 0;
}

static void *match_pattern(const void *piece, size_t size, const void *pattern, size_t len)
{
	const uint8_t *bytes = piece;
	const int *wanted = pattern;

	for (; size >= len; bytes++, size--) {
		size_t i = 0;

		while (i < len && (wanted[i] == ANY_BYTE || wanted[i] == bytes[i]))
			i++;
		if (i == len)
			return (void *)bytes;
	}
	return NULL;
}

static size_t pattern_len(const char *pattern)
{
	return (strlen(pattern) + 1) / 3;
}

static int hex_digit(char c)
{
	return c <= '9' ? c - '0' : c - 'a' + 10;
}

uint64_t scan_code(struct span code, const char *pattern)
{
	size_t len = pattern_len(pattern);
	int wanted[MAX_PATTERN];

	for (size_t i = 0; i < len && i < MAX_PATTERN; i++, pattern += 3)
		wanted[i] = *pattern == '?' ? ANY_BYTE :
					      hex_digit(pattern[0]) << 4 | hex_digit(pattern[1]);
	return search(code, wanted, len, match_pattern);
}

uint64_t scan_past(struct span code, const char *pattern)
{
	uint64_t found = scan_code(code, pattern);

	return found ? found + pattern_len(pattern) : 0;
}

/* Last to first, since the constants come after the symbols and the code. */
uint64_t scan_constants(const struct object *object, const char *bytes, size_t len)
{
	uint64_t found = 0;

	for (int i = object->nr_phdrs - 1; i >= 0 && !found; i--) {
		const Elf64_Phdr *phdr = &object->phdrs[i];
		uint64_t start = object->base + phdr->p_vaddr;

		if (phdr->p_type == PT_LOAD && (phdr->p_flags & (PF_R | PF_W)) == PF_R)
			found = search((struct span) { start, start + phdr->p_filesz }, bytes, len,
				       memmem);
	}
	return found;
}
