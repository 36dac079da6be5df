# SPDX-License-Identifier: GPL-2.0
# For each line of input, that many rounds under 20 frames.

sub nest {
	my ($depth) = @_;

	return nest($depth - 1) if $depth > 0;
	my $count = 0;
	$count++ while $count < 1000;
}

$| = 1;
while (my $line = <STDIN>) {
	nest(18) for 1 .. $line;
	print "done\n";
}
