<?php
// SPDX-License-Identifier: GPL-2.0
// For each line of input, that many rounds under 20 frames.

function nest($depth)
{
	if ($depth > 0)
		return nest($depth - 1) + 1;
	for ($count = 0; $count < 8000; $count++);
	return 0;
}

while ($line = fgets(STDIN)) {
	for ($left = (int)$line; $left > 0; $left--)
		nest(18);
	echo "done\n";
}
