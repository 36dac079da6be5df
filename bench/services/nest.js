// SPDX-License-Identifier: GPL-2.0
// For each line of input, that many rounds under 20 frames. Node's loader has seven.
const fs = require("fs");

function nest(depth, sum) {
	if (depth > 0)
		return nest(depth - 1, sum) + 1 | 0;
	for (let i = 0; i < 20000; i++)
		sum = Math.imul(sum, 31) + (sum >> 7) | 0;
	return sum;
}

const line = Buffer.alloc(32);
for (let length, sum = 1; (length = fs.readSync(0, line)); fs.writeSync(1, `${sum}\n`))
	for (let left = parseInt(line.toString("ascii", 0, length)); left > 0; left--)
		sum = nest(12, sum);
