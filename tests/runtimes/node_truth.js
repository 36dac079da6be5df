// SPDX-License-Identifier: GPL-2.0
// What the programs for Node's suite share: the addon, and V8's own backtrace.
'use strict';

const { fileURLToPath } = require('url');

exports.addon = require('../../build/tests/runtimes/addon.node');

// The frames of Error.stack from the caller of `above` on, less builtins and WebAssembly:
// [name, file, line, first line].
exports.backtrace = function (above) {
	const { prepareStackTrace, stackTraceLimit } = Error;
	const holder = {};

	Error.stackTraceLimit = Infinity;
	Error.prepareStackTrace = (error, sites) => sites;
	Error.captureStackTrace(holder, above);
	const sites = holder.stack;

	Object.assign(Error, { prepareStackTrace, stackTraceLimit });
	return sites.filter((site) => site.getLineNumber() && !site.isAsync() &&
		!/^wasm:/.test(site.getFileName())).map((site) => {
		const file = site.getScriptNameOrSourceURL() || '<anonymous>';

		return [site.getFunctionName() || '<anonymous>',
			file.startsWith('file://') ? fileURLToPath(file) : file,
			site.getLineNumber(), site.getEnclosingLineNumber()];
	});
};
