// As growing.cpp. The allocator below adds up the bytes that are outgrown: nothing else here frees
// while a function fills its container.
use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::HashMap;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static RELEASED: AtomicUsize = AtomicUsize::new(0);

struct Counting;

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        System.alloc(layout)
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        RELEASED.fetch_add(layout.size(), Relaxed);
        System.dealloc(block, layout)
    }
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        RELEASED.fetch_add(layout.size(), Relaxed);
        System.realloc(block, layout, size)
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[inline(never)]
fn push_numbers(length: u64) -> Vec<u64> {
    let mut numbers = Vec::new();
    for i in 0..length {
        numbers.push(i);
    }
    numbers
}

#[inline(never)]
fn append_text(length: u64) -> String {
    let mut text = String::from("start");
    for _ in 0..length {
        text.push_str("word");
        text.push(' ');
    }
    text
}

#[inline(never)]
fn fill_table(length: u64) -> HashMap<u64, u64> {
    let mut table = HashMap::new();
    for i in 0..length {
        table.insert(i, i);
    }
    table
}

fn run<T>(name: &str, fill: fn(u64) -> T) {
    let mut outgrown = 0;
    for round in 0..400 {
        let before = RELEASED.load(Relaxed);
        let full = black_box(fill(1 + round * 7 % 200));
        outgrown += RELEASED.load(Relaxed) - before;
        drop(full);
    }
    println!("growing::{name} {outgrown}");
}

fn main() {
    run("push_numbers", push_numbers);
    run("append_text", append_text);
    run("fill_table", fill_table);
}
