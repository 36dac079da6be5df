// SPDX-License-Identifier: GPL-2.0
// Click a frame to zoom, and the lowest to go back. The picture needs none of this to show.
"use strict";

const MARGIN = 10, WIDTH = 1180, LETTER = 7.1, SLACK = 0.002;
const search = document.getElementById("search");

const boxes = Array.from(document.querySelectorAll("g"), group => {
	const [title, rect, text] = group.children;
	const [x, y, width] = ["x", "y", "width"].map(name => +rect.getAttribute(name));
	const name = title.textContent.slice(0, title.textContent.lastIndexOf(" ("));

	return { group, rect, text, name, x, y, width };
});

function place(box, x, width) {
	const room = Math.floor(width / LETTER), letters = Array.from(box.name);

	box.rect.setAttribute("x", x);
	box.rect.setAttribute("width", width);
	box.text.setAttribute("x", x + 3);
	if (letters.length <= room)
		box.text.textContent = box.name;
	else
		box.text.textContent = room < 3 ? "" : letters.slice(0, room - 2).join("") + "..";
}

function within(inner, outer) {
	return inner.y <= outer.y && inner.x >= outer.x - SLACK &&
	       inner.x + inner.width <= outer.x + outer.width + SLACK;
}

function zoom(chosen) {
	const scale = WIDTH / chosen.width;

	for (const box of boxes) {
		const above = within(box, chosen), below = within(chosen, box);

		box.group.style.display = above || below ? "" : "none";
		if (above)
			place(box, MARGIN + (box.x - chosen.x) * scale, box.width * scale);
		else if (below)
			place(box, MARGIN, WIDTH);
	}
}

// The boxes are in the order of a walk from the root, so a caller comes before its callees.
function find(text) {
	let found = 0, counted = 0;

	for (const box of boxes) {
		const hit = box.group.classList.toggle("found", !!text && box.name.includes(text));

		if (hit && box.x >= counted - SLACK) {
			found += box.width;
			counted = box.x + box.width;
		}
	}
	search.textContent = text ? `${text}: ${(100 * found / WIDTH).toFixed(1)}%` : "Search";
}

for (const box of boxes)
	box.group.addEventListener("click", () => zoom(box));
search.addEventListener("click", () => find(prompt("Search for")));
find("");
