# SPDX-License-Identifier: GPL-2.0
#
# The load that scripttest.py describes. With $IN_THREAD, a second thread does the work.
use v5.36;
use utf8;
use feature qw(try defer);
no warnings;
use List::Util qw(first);

my ($mode, $seconds) = @ARGV;
my $known = $mode eq "known" && {};
my $pace = 8;

# As JSON. A thread and a BEGIN block have no program outside them.
sub backtrace {
    my @frames;
    for (my $at = 0; my (undef, $file, $line) = caller $at; $at++) {
        my ($name, $required) = (caller $at + 1)[3, 7];
        last if !$name && $ENV{IN_THREAD};
        $name = $required ? "(require)" : $name // "(main)";
        push @frames, sprintf '["%s","%s",%d]', $name, $file =~ s/ \d+\)/)/r, $line;
    }
    return "[" . join(",", @frames) . "]";
}

sub burn {
    my $count = $_[0] * $pace >> 3;
    $known->{backtrace()} = 1 if $known;
    1 while $count--;
    return 1;
}

# Perl does not begin these statements.
sub lines {
    burn(1);
    my $sum;
    for my $i (1 .. 150) {
        if ($i % 3 == 0) {
            $sum = $i + $i + $i + $i + $i + $i + $i + $i; # hot
        } elsif ($i % 3 == 1) {
            $sum = $i + $i + $i + $i + $i + $i + $i + $i; # hot
        } else {
            $sum = $i + $i + $i + $i + $i + $i + $i + $i; # hot
        }
    }
}

sub recurse {
    my $depth = shift;
    if ($depth) {
        recurse($depth - 1);
    } else {
        burn(100);
    }
}

sub compare {
    burn(5);
    $a <=> $b;
}

sub sorted {
    my @list = (5, 3, 8, 1, 9, 2);
    my @sorted = sort { burn(5); $a <=> $b } @list;
    @sorted = sort compare @list;
    first {
        burn(5);
        @sorted = sort compare 2, 1;
        $_ == 8;
    } @list;
    "aab" =~ /(?:a(?{ burn(20) }))+/;
}

package Größe {
    use overload "+" => \&add;

    sub TIESCALAR {
        main::burn(10);
        bless [];
    }

    sub FETCH {
        eval { main::burn(40) };
        main::burn(40);
    }

    sub add {
        main::burn(50);
    }

    sub DESTROY {
        main::burn(50);
    }
}

tie my $tied, "Größe";

sub magic {
    my $object = bless [], "Größe";
    burn(10);
    my $sum = $object + $tied;
    my @sorted = sort { $tied; $a - $b + $tied } 1, 2;
}

sub thrower {
    burn(100);
    die "thrown\n";
}

sub jumper {
    burn(50);
    @_ = 50;
    goto &burn;
}

sub catcher {
    defer { burn(30) }
    my sub lexical { burn(70) }
    eval { thrower() };
    try { jumper() } catch ($error) { }
    lexical();
}

# Each is freed, and the next one gets its addresses.
sub churn {
    my $round = shift;
    burn(1);
    if ($round % 8 == 0) {
        eval "burn(300); 1";
    } elsif ($round % 8 == 4) {
        eval "\n\nburn(300); 1";
    }
}

sub work {
    my $round = shift;
    # A sample's cost shifts the next one, so with a fixed start or pace some parts get none.
    $pace = 2 + $round * 7 % 17;
    burn($round * $round * 389 % 997);
    lines();
    recurse(12);
    sorted();
    magic();
    catcher();
    churn($round);
}

sub cpu_seconds {
    burn(1);
    my ($user, $system) = times;
    return $user + $system;
}

sub nap {
    say backtrace(), "\nready"; sleep;
}

sub rounds {
    first { nap() } 1 if $mode eq "sleep";
    my $end = $mode eq "serve" ? "inf" : cpu_seconds() + $seconds;
    for (my $round = 0; $round < 16 || $round % 16 || cpu_seconds() < $end; $round++) {
        work($round);
        say "ready" if $mode eq "serve" && $round == 20;
    }
    say "[" . join(",", keys %$known) . "]" if $known;
}

binmode STDOUT, ":utf8";
$| = 1;
if ($ENV{IN_THREAD}) {
    require threads;
    threads->create(\&rounds)->join;
} else {
    rounds();
}
