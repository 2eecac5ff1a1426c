//! Uses the global allocator that --cfg names, from two threads, and frees all that it allocates.
#![allow(dead_code)]
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::{addr_of_mut, null_mut, read_volatile};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

extern "C" {
    fn mmap(at: *mut u8, size: usize, protection: i32, flags: i32, fd: i32, offset: i64) -> *mut u8;
}

unsafe fn map(size: usize) -> *mut u8 {
    mmap(null_mut(), size, 3, 0x22, -1, 0) // readable, writable, private and anonymous
}

#[repr(align(64))]
struct Space([u8; 1 << 20]);
static mut SPACE: Space = Space([0; 1 << 20]);
static USED: AtomicUsize = AtomicUsize::new(0);

struct Allocator;

unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let offset = USED.fetch_add((layout.size() + 63) / 64 * 64, Relaxed);
        if cfg!(pages) {
            map(layout.size())
        } else if cfg!(bump) {
            addr_of_mut!(SPACE).cast::<u8>().add(offset)
        } else {
            System.alloc(layout)
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if cfg!(counting) {
            System.dealloc(block, layout)
        }
    }
}

#[cfg(any(pages, bump, counting))]
#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[no_mangle]
pub extern "C" fn work(size: usize) -> *mut u8 {
    let fill = move || unsafe { read_volatile(vec![1u8; size].as_ptr()) };
    std::thread::spawn(fill).join().unwrap();
    unsafe { map(size) }
}

fn main() {
    if !cfg!(idle) {
        work(10_000);
    }
}
