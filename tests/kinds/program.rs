// SPDX-License-Identifier: GPL-2.0
//! Rust: a closure under the standard library, a thread, and a panic.

extern "C" {
    fn probe();
}

struct Guard;

impl Drop for Guard {
    #[inline(never)]
    fn drop(&mut self) {
        inner();
        std::thread::yield_now();
    }
}

#[inline(never)]
fn inner() {
    unsafe { probe() };
    std::thread::yield_now();
}

#[inline(never)]
fn sorts() {
    let mut pair = vec![std::process::id(), 0];

    pair.sort_by(|a, b| {
        inner();
        a.cmp(b)
    });
}

#[inline(never)]
fn panics() {
    let _guard = Guard;

    panic!("on purpose");
}

fn main() {
    sorts();
    assert!(std::thread::spawn(panics).join().is_err());
}
