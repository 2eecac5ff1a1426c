// Loses a block in two instances of a generic function, and one in a closure.
use std::hint::black_box;
use std::mem::forget;

#[inline(never)]
fn stock<T: Default + Clone>(count: usize) {
    forget(black_box(vec![T::default(); count]));
}

#[inline(never)]
fn wipe_stack() {
    black_box([0u8; 8192]);
}

fn main() {
    stock::<u64>(9);
    stock::<u8>(100);
    std::thread::spawn(|| forget(black_box(format!("{}", 123456)))).join().unwrap();
    wipe_stack();
}
