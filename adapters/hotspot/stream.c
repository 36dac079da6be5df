// SPDX-License-Identifier: MIT
/* Reads debug information and tables of lines, in the callback, a few bytes ahead. */
#include "frame.h"

uint8_t jvm_next_byte(struct stream *stream)
{
	/* Aligned, so that none of it lies beyond the stream's last page. */
	uint64_t window = stream->at & -sizeof(stream->bytes);

	if (window != stream->window &&
	    vunwind_read(stream->ctx, stream->bytes, window, sizeof(stream->bytes)))
		stream->failed = true;
	stream->window = window;
	return stream->failed ? 0 : stream->bytes[stream->at++ - window];
}

uint32_t jvm_next_number(struct stream *stream)
{
	uint32_t number = 0;
	int index = 0;

	while (!add_to_number(vm_of(stream->ctx), &number, index, jvm_next_byte(stream)))
		index++;
	return stream->failed ? 0 : number;
}
