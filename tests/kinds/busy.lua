-- SPDX-License-Identifier: GPL-2.0
-- Recursion, strings, a sort and arithmetic, for two seconds.

local function fib(n)
	if n < 2 then return n end
	return fib(n - 1) + fib(n - 2)
end

local sum, finish = 0, os.clock() + 2
while os.clock() < finish do
	local words = {}
	sum = sum + fib(22)
	for i = 1, 2000 do words[i] = tostring(i * sum % 977) end
	table.sort(words)
	for i = 1, 100000 do sum = (sum + i) % 1000 end
end
