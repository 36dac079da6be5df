// SPDX-License-Identifier: GPL-2.0

// Go that keeps crossing between stacks: to C and back, to the system stack, and to a
// signal's. Each part runs for as many milliseconds as the argument says.
package main

/*
#cgo CFLAGS: -O2
#include <signal.h>

void backInGo(long);

#define FRAME static __attribute__((noipa, optimize("no-optimize-sibling-calls")))

FRAME void c_leaf(long n) { for (volatile long i = 0; i < n; i++); }
FRAME void c_middle(long n) { asm volatile("mov $7,%%ebp" ::: "rbp"); c_leaf(n); }
FRAME void c_entry(long n) { c_middle(n); }
FRAME void c_calls_back(long levels) { backInGo(levels); c_middle(100000); }
*/
import "C"

import (
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"
)

var sink []byte

//go:noinline
func spin(turns int) (sum int) {
	for i := 0; i < turns; i++ {
		sum += i ^ sum
	}
	return
}

//go:noinline
func recurse(levels int) int {
	var room [100]int
	room[levels%100] = levels
	if levels == 0 {
		return 0
	}
	return recurse(levels-1) + room[7]
}

//go:noinline
func toC() { C.c_entry(300000) }

// The goroutine is new, so its stack grows and moves while C is waiting.
//
//go:noinline
func toCAndBack() { fresh(func() { C.c_calls_back(1) }) }

//export backInGo
func backInGo(levels C.long) {
	recurse(50)
	if levels > 0 {
		C.c_calls_back(levels - 1)
	}
	spin(200000)
}

//go:noinline
func fresh(work func()) {
	done := make(chan bool)
	go func() { work(); done <- true }()
	<-done
}

//go:noinline
func grows() { fresh(func() { recurse(300) }) }

//go:noinline
func allocates() { sink = make([]byte, 40000) }

//go:noinline
func signals() { syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGURG) }

//go:noinline
func yields() { runtime.Gosched() }

func main() {
	ms, _ := strconv.Atoi(os.Args[1])
	debug.SetGCPercent(400)
	for _, part := range []func(){toC, toCAndBack, grows, allocates, signals, yields} {
		for start := time.Now(); time.Since(start) < time.Duration(ms)*time.Millisecond; {
			part()
		}
	}
}
