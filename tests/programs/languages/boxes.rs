#[inline(never)]
fn leak_boxes() {
    for i in 0..100u8 {
        let block = Box::leak(Box::new([i; 1000]));
        println!("{}", unsafe { std::ptr::read_volatile(&block) }[999]);
    }
}

fn main() {
    std::thread::spawn(leak_boxes).join().unwrap();
    println!("{}", std::panic::catch_unwind(|| panic!("caught")).is_err());
}
