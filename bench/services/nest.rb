# SPDX-License-Identifier: GPL-2.0
# For each line of input, that many rounds under 20 frames.

def nest(depth)
  return nest(depth - 1) if depth > 0

  count = 0
  count += 1 while count < 2000
end

$stdout.sync = true
while (line = $stdin.gets)
  left = line.to_i
  nest(18) while (left -= 1) >= 0
  puts "done"
end
