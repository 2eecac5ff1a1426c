// One function with another inlined into it.
mod shop {
    #[inline(always)]
    fn stock(count: usize) -> Vec<u8> {
        vec![1; count]
    }

    #[inline(never)]
    pub fn open(count: usize) -> usize {
        std::hint::black_box(stock(count)).len()
    }
}

fn main() {
    println!("{}", shop::open(std::env::args().count()));
}
