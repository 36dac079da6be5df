// SPDX-License-Identifier: GPL-2.0
// node_probes.js SCENARIO [ARGUMENT]: has sampler.c take samples at points of its own choosing, and
// writes Error.stack at each of them to "probes.json".
'use strict';

const fs = require('fs');
const path = require('path');
const vm = require('vm');
const { Worker, isMainThread } = require('worker_threads');
const { addon, backtrace } = require('./node_truth.js');

const ACORN = '/usr/share/nodejs/acorn/dist/acorn.js';
const stacks = [];

// The sample comes first, while V8 may have no table of lines.
function probe() {
	addon.sample();
	stacks.push(backtrace(probe));
	return 1;
}
globalThis.probe = probe;

// A real program, through every tier, with all that V8 inlines into it and then regrets.
function parser() {
	const acorn = require(ACORN);
	const source = fs.readFileSync(ACORN, 'utf8');
	let tokens = 0;

	for (let i = 0; i < 24; i++) {
		acorn.parse(source, {
			ecmaVersion: i < 16 ? 2020 : 2022,
			locations: i >= 20,
			onToken() {
				if (++tokens % 997 === 0)
					probe();
			},
		});
	}
}

// The same under the sampler's timer, with no Error.stack.
function timed() {
	const acorn = require(ACORN);
	const source = fs.readFileSync('/usr/share/nodejs/acorn-walk/dist/walk.js', 'utf8');

	for (let i = 0; i < 402; i++) {
		if (i === 400)
			addon.name('measured');
		acorn.parse(source, { ecmaVersion: 2020 });
	}
	addon.name('done');
}

// Scripts come and go, so that their addresses are used again for other names and lines.
function churn() {
	for (let i = 0; i < 400; i++) {
		vm.runInThisContext(`${'\n'.repeat(i % 7)}(function f${i % 5}() {${'\n'.repeat(i % 3)}
			probe(); })()`.padEnd(80), { filename: `/churn${i % 2}.js` });
		if (i % 8 === 0)
			globalThis.gc();
	}
}

async function sources() {
	const call = '(function named() {\nprobe();\n})()';
	const locals = Array.from({ length: 100 }, (_, i) => `v${i}`);

	for (const end of ['\n', '\r\n', '\r', '\u2028', '\u2029']) {
		// Some line ends straddle each boundary of a block.
		for (const count of [0, 1, 300, 20000])
			vm.runInThisContext(`//${end}`.repeat(count) + `///${end}`.repeat(count) + call, { filename: '/ends.js' });
	}
	vm.runInThisContext(call, { filename: '/später/😀.js', lineOffset: 40 });
	vm.runInThisContext(`${call}\n//# sourceURL=/own.js`, { filename: '/not.js', lineOffset: 9 });
	vm.runInNewContext(`/* 点 */\n${call}/* cut off */`.slice(0, -13), { probe }, '/slice.js');
	(0, eval)(call);
	new Function('\nprobe()')();
	vm.runInThisContext(`(function crowded() { let ${locals};
		probe(); return () => [${locals}]; })()`, { filename: '/locals.js' });
	// Its bytecodes need wide operands, and its baseline code is long.
	vm.runInThisContext(`function wide(o) {\n${locals.map((v) =>
		`o.${v} = o.a${v} + o.b${v};\n`).join('')} probe(); }
		for (let i = 0; i < 30; i++) wide({});`, { filename: '/wide.js' });

	fs.writeFileSync('a module.mjs', 'export class A {\nstatic run() {\nprobe(); } }\nprobe();');
	(await import(path.resolve('a module.mjs'))).A.run();
}

// The callee makes its optimized caller invalid, which then returns to another address.
function deoptimized(tier) {
	const settings = { step: 1 };
	let armed = false;

	function change() {
		if (!armed)
			return;
		probe();
		settings.step = 'other';
		probe();
	}
	function middle() {
		addon.call(change);
		return settings.step;
	}
	function hot() {
		const result = middle();

		return result + settings.step;
	}
	new Function('hot', 'middle', `
		%PrepareFunctionForOptimization(hot);
		%PrepareFunctionForOptimization(middle);
		hot(); hot();
		%Optimize${tier}OnNextCall(hot);
		hot();`)(hot, middle);
	armed = true;
	hot();
}

function wasm() {
	// (module (import "m" "f" (func)) (func (export "g") (call 2)) (func (call 0)))
	const module = new WebAssembly.Module(Buffer.from('0061736d01000000' + '010401600000' +
		'020701016d01660000' + '0303020000' + '07050101670001' + '0a0b02040010020b040010000b', 'hex'));
	const { g } = new WebAssembly.Instance(module, { m: { f: () => { probe(); } } }).exports;

	for (let i = 0; i < 20; i++)
		g();
}

// Each has an isolate of its own, and the next one takes its addresses.
async function workers() {
	for (let i = 0; i < 4; i++) {
		const worker = new Worker(__filename, { argv: ['worker', i] });

		worker.on('message', (theirs) => stacks.push(...theirs));
		await new Promise((resolve) => worker.on('exit', resolve));
	}
}

function worker(number) {
	vm.runInThisContext(`${'\n'.repeat(number)}(function w${number}() {
		for (let i = 0; i < 3e6; i++) if (i % 5e5 === 0) probe(); })()`.padEnd(200), '/worker.js');
	require('worker_threads').parentPort.postMessage(stacks);
}

if (isMainThread) {
	// The sampler starts, and its timer ends.
	addon.name('measured');
	addon.name('done');
	process.on('exit', () => fs.writeFileSync('probes.json', JSON.stringify(stacks)));
	({ parser, timed, churn, sources, deoptimized, wasm, workers })[process.argv[2]](process.argv[3]);
} else {
	worker(Number(process.argv[3]));
}
