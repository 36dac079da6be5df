// SPDX-License-Identifier: GPL-2.0
// node_load.js WARM ROUNDS: calls of every kind, with few enough stacks to list.
//
// After WARM rounds it prints "ready", and its thread is named "measured" for ROUNDS
// rounds. One more round writes each function's Error.stack to "truth.json". Until then
// V8 has no reason to count the file's lines.
// A function ends at the next brace that is indented as its first line.
'use strict';

const fs = require('fs');
const { addon, backtrace } = require('./node_truth.js');

const stacks = new Set();
let tracing = false;
let kept = [];

function trace() {
	stacks.add(JSON.stringify(backtrace(trace)));
}

function spin(n) {
	if (tracing) trace();
	let sum = 0;

	for (let i = 0; i < n; i++) sum = (sum * 31 + i) % 1009;
	return sum;
}

function inner(n) {
	if (tracing) trace();
	return spin(n) + 1;
}

function outer(n) {
	if (tracing) trace();
	const first = inner(n);

	return first + inner(n >> 1);
}

class Point {
	constructor(x) {
		if (tracing) trace();
		this.x = x;
		this.list = [x, x + 0.5];
	}

	get größe() {
		if (tracing) trace();
		return spin(this.x & 7);
	}
}

class 点 extends Point {
	constructor(x) {
		if (tracing) trace();
		super(x);
	}
}

function allocate() {
	if (tracing) trace();
	if (kept.length > 20000) kept = [];
	for (let i = 0; i < 40; i++) {
		const point = new 点(i);

		if (point.größe & 1) kept.push(point);
	}
}

// Its call runs only as far as the parameters.
function* numbers(n, unused = tracing && trace()) {
	if (tracing) trace();
	for (let i = 0; i < n; i++)
		yield spin(5);
}

function generate() {
	if (tracing) trace();
	const each = numbers(10);

	for (let i = 0; i < 11; i++)
		each.next();
}

function compare(a, b) {
	if (tracing) trace();
	return a - b;
}

function builtins() {
	if (tracing) trace();
	const list = [5, 3, 9, 1, 7, 2, 8, 4].map((n) => {
		if (tracing) trace();
		return spin(n);
	});

	list.sort(compare);
	'on 2024-05-17 and 1999-12-31'.replace(/(\d+)-(\d+)-(\d+)/g, replacer);
}

function replacer(all, year) {
	if (tracing) trace();
	return year;
}

function reviver(key, value) {
	if (tracing) trace();
	return spin(20) + value;
}

function callback() {
	if (tracing) trace();
	JSON.parse('[1, 2]', reviver);
}

function native() {
	if (tracing) trace();
	addon.call(callback);
}

function variadic(...all) {
	if (tracing) trace();
	return all.length;
}

const bound = variadic.bind(null, 1, 2);
const methods = {};

methods.inferred = function (a, b, c, d) {
	if (tracing) trace();
	return spin(d === undefined ? 3 : 4);
};

function juggle(list) {
	if (tracing) trace();
	for (let i = 0; i < 8; i++) {
		bound(...list);
		variadic.apply(null, list);
		methods.inferred(i);
		methods.inferred(i, 1, 2, 3, 4, 5);
	}
}

function recurse(depth) {
	if (tracing) trace();
	if (depth)
		return recurse(depth - 1) + 1;
	return spin(10);
}

function thrower() {
	if (tracing) trace();
	throw stacks;
}

function catcher() {
	if (tracing) trace();
	try {
		thrower();
	} catch {
		spin(10);
	}
}

function round(i) {
	if (tracing) trace();
	outer(200 + i % 199);
	allocate();
	generate();
	builtins();
	native();
	juggle([i, 2, 3]);
	recurse(6);
	if (i % 8 === 0) catcher();
}

function serve(name, rounds) {
	if (tracing) trace();
	addon.name(name);
	for (let i = 0; i < rounds; i++)
		round(i);
	addon.name('done');
}

const [warm, rounds] = process.argv.slice(2);

for (const [name, count] of [['warm', warm], ['measured', rounds], ['traced', 1]]) {
	if (name === 'measured')
		fs.writeSync(1, 'ready\n');
	tracing = name === 'traced';
	serve(name, Number(count));
}
fs.writeFileSync('truth.json', `[${[...stacks]}]`);
