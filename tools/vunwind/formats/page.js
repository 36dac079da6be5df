// SPDX-License-Identifier: GPL-2.0
// Makes the views as profile/view.c does, and draws them with the root on top.
// Names reach the page only as textContent. Stacks are too deep for recursion.
"use strict";

const ROW = 18, MIN_PIXELS = 1.5, MIN_LABEL_PIXELS = 16, MAX_BOXES = 40000;
const SWITCHES = ["managed", "reversed", "lines"];
const $ = id => document.getElementById(id);
const data = JSON.parse($("profile").textContent);
const kind = Object.fromEntries(data.kinds.map((look, index) => [look.name, index]));
const nodeOfBox = new WeakMap();
let labels, root, zoomed;

// Frames that read the same are one.
function label(name, kindOfIt, place = "") {
	const key = `${kindOfIt} ${name}`;

	if (!labels.has(key))
		labels.set(key, { name, kind: kindOfIt, place, found: false });
	return labels.get(key);
}

function frameLabel(frame) {
	const fn = data.frames.function[frame], line = data.frames.line[frame];
	const file = data.files[data.frames.file[frame]];
	const name = data.functions.name[fn], object = data.functions.object[fn];

	if (!line || !$("lines").checked)
		return label(name, data.functions.kind[fn], object);
	return label(`${name} (${file.split("/").pop()}:${line})`, data.functions.kind[fn],
		     `${object} ${file}`);
}

// The labels of a stack, in the order in which they are drawn.
function pathOf(stack, frames, view) {
	let path = [];

	for (let at = data.stacks.node[stack]; at; at = data.nodes.parent[at])
		path.push(frames[data.nodes.frame[at]]);
	if (view.managed) {
		path = path.filter(one => [kind.managed, kind.guessed, kind.incomplete].includes(one.kind));
		if (!path.some(one => one.kind === kind.managed))
			path.unshift(label(data.noManagedFrame, kind.native));
	}
	if (!view.reversed)
		path.reverse();
	if (view.by !== "none")
		path.unshift(label(data.groups[view.by][data.stacks.thread[stack]], kind.thread));
	return path;
}

function newNode(itsLabel, parent) {
	return { label: itsLabel, parent, children: null, now: 0, before: 0, guessed: 0 };
}

function addStack(stack, path) {
	const amount = data.stacks.amount[stack], side = data.stacks.series[stack] ? "before" : "now";
	const guessed = path.some(one => one.kind === kind.guessed) ? amount : 0;
	let node = root;

	root[side] += amount;
	for (const step of path) {
		node.children ??= new Map();
		if (!node.children.has(step))
			node.children.set(step, newNode(step, node));
		node = node.children.get(step);
		node[side] += amount;
		node.guessed += guessed;
	}
}

function build() {
	const view = { by: $("by").value, managed: $("managed").checked, reversed: $("reversed").checked };

	labels = new Map();
	zoomed = root = newNode(label("all", kind.thread), null);
	const frames = data.frames.function.map((_, frame) => frameLabel(frame));

	for (let stack = 0; stack < data.stacks.node.length; stack++)
		addStack(stack, pathOf(stack, frames, view));
	describe(root);
	search();
}

const width = node => node.now + node.before;
const childrenOf = node => node.children ? [...node.children.values()] : [];
const share = amount => `${(100 * amount / width(root)).toFixed(2)}%`;

function amountText(amount) {
	if (data.unit !== "ns")
		return `${amount.toLocaleString("en")} ${data.unit}`;
	return amount < 1e9 ? `${(amount / 1e6).toFixed(2)} ms` : `${(amount / 1e9).toFixed(2)} s`;
}

function describe(node) {
	const own = childrenOf(node).reduce((rest, child) => rest - child.now, node.now);
	const figures = data.compared ?
		`${amountText(node.before)} before, ${amountText(node.now)} after` :
		`${amountText(node.now)}, ${share(node.now)}; self ${share(own)}`;
	const place = node === root ? data.measure : node.label.place;

	$("details").textContent = `${node.label.name} (${figures}) ${place}`;
}

// In a comparison, red has grown and blue has shrunk.
function colour(node) {
	if (data.compared) {
		const pale = 240 - 170 * Math.abs(node.now - node.before) / Math.max(node.now, node.before);

		return [node.now > node.before ? 240 : pale, pale, node.now < node.before ? 240 : pale];
	}
	let shade = 0;

	for (const letter of node.label.name.slice(0, 64))
		shade = (shade * 7 + letter.codePointAt(0)) % 30;
	return data.kinds[node.label.kind].colour.map(part => part + shade);
}

// left and size are shares of the graph's width.
function box(node, depth, left, size, pixels) {
	const div = document.createElement("div");

	div.style.cssText = `top:${depth * ROW}px;left:${100 * left}%;width:${100 * size}%;` +
			    `background:rgb(${colour(node)})`;
	if (size * pixels >= MIN_LABEL_PIXELS)
		div.textContent = node.label.name;
	div.classList.toggle("found", node.label.found);
	div.classList.toggle("doubtful", node.guessed === width(node));
	nodeOfBox.set(div, node);
	return div;
}

function draw() {
	const pixels = $("graph").clientWidth, boxes = document.createDocumentFragment();
	const callers = [];
	let depth = 0, count = 0;

	for (let node = zoomed.parent; node; node = node.parent)
		callers.push(node);
	for (const node of callers.reverse())
		boxes.appendChild(box(node, depth++, 0, 1, pixels)).classList.add("caller");

	for (let row = [[zoomed, 0]]; row.length && count < MAX_BOXES; depth++) {
		const next = [];

		for (let [node, left] of row) {
			boxes.append(box(node, depth, left, width(node) / width(zoomed), pixels));
			for (const child of childrenOf(node).sort((a, b) => a.label.name < b.label.name ? -1 : 1)) {
				const size = width(child) / width(zoomed);

				if (size * pixels >= MIN_PIXELS)
					next.push([child, left]);
				left += size;
			}
		}
		count += row.length;
		row = next;
		if (row.length && count >= MAX_BOXES)
			$("details").textContent = "There are more frames below than can be drawn: zoom in.";
	}
	$("graph").style.height = `${depth * ROW}px`;
	$("graph").replaceChildren(boxes);
	$("unzoom").disabled = zoomed === root;
}

// C++ names are full of what an expression would take for syntax, so the plain text counts too.
function matcher(text) {
	try {
		const pattern = new RegExp(text, "i");

		return name => name.includes(text) || pattern.test(name);
	} catch {
		return name => name.includes(text);
	}
}

function search() {
	const text = $("search").value, matches = matcher(text), todo = text ? [root] : [];
	let found = 0;

	for (const one of labels.values())
		one.found = !!text && one !== root.label && matches(one.name);
	while (todo.length) {
		const node = todo.pop();

		if (node.label.found)
			found += width(node);
		else
			node.children?.forEach(child => todo.push(child));
	}
	$("found").value = text ? `Found in ${share(found)}` : "";
	$("graph").classList.toggle("searching", !!text);
	draw();
}

function zoom(node) {
	zoomed = node;
	draw();
}

function showLegend() {
	const present = new Set(data.functions.kind);
	const entries = data.compared ?
		[{ name: "grew", colour: [240, 70, 70] }, { name: "shrank", colour: [70, 70, 240] }] :
		data.kinds.filter((_, index) => present.has(index));

	for (const { name, colour } of entries) {
		const span = $("legend").appendChild(document.createElement("span"));

		span.textContent = name;
		span.style.background = `rgb(${colour})`;
	}
}

function onKey(event) {
	if (event.key === "Escape") {
		zoom(root);
	} else if (event.key === "/" && event.target !== $("search")) {
		event.preventDefault();
		$("search").select();
	}
}

function onBox(action) {
	return event => nodeOfBox.has(event.target) && action(nodeOfBox.get(event.target));
}

document.title = $("title").textContent = data.title;
$("by").value = data.view.by;
for (const name of SWITCHES)
	$(name).checked = data.view[name];
$("managed").disabled = !data.view.managed && !data.functions.kind.includes(kind.managed);
$("lines").disabled = !data.frames.line.some(line => line);
// Two recordings have no thread or process in common.
for (const option of $("by").options)
	option.disabled = data.compared && ["thread", "process"].includes(option.value);

for (const name of ["by", ...SWITCHES])
	$(name).addEventListener("change", build);
$("view").addEventListener("submit", event => event.preventDefault());
$("search").addEventListener("input", search);
$("unzoom").addEventListener("click", () => zoom(root));
$("graph").addEventListener("click", onBox(zoom));
$("graph").addEventListener("mouseover", onBox(describe));
addEventListener("keydown", onKey);
addEventListener("resize", draw);
showLegend();
build();
