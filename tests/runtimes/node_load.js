// SPDX-License-Identifier: GPL-2.0
// JavaScript that calls native code that calls JavaScript.
'use strict';

function reviver(key, value) {
	let sum = 0;

	for (let i = 0; i < 2000; i++)
		sum += i % 7;
	return sum && value;
}

function parse() {
	return JSON.parse('[1, 2, 3, 4, 5, 6, 7, 8]', reviver);
}

function measured() {
	const start = process.cpuUsage();

	process.title = 'measured';
	while (process.cpuUsage(start).user < 300000)
		for (let i = 0; i < 20; i++)
			parse();
	process.title = 'done';
}

measured();
