// SPDX-License-Identifier: GPL-2.0

// Go: no tables but frame pointers, on stacks that move as they grow.
package main

import "syscall"

//go:noinline
func inner(levels int) {
	if levels > 1 {
		inner(levels - 1)
	} else {
		syscall.Syscall(syscall.SYS_GETPGID, 0, 0, 0)
	}
}

//go:noinline
func worker(done chan bool) {
	inner(300)
	done <- true
}

func main() {
	done := make(chan bool)
	inner(1)
	go worker(done)
	<-done
}
