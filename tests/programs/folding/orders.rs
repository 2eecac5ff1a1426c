//! Nearly every block is allocated in a dependency or in the standard library.
#[derive(Default)]
struct Order {
    lines: Vec<u64>,
}

impl Clone for Order {
    fn clone(&self) -> Order {
        Order { lines: self.lines.to_vec() } // cloned
    }
}

fn main() {
    let mut orders = table::Table::default();
    for number in 0..10000 {
        let order = Order { lines: (0..50).filter(|n| n % 7 != number % 7).collect() }; // collected
        let key = table::key_for(number); // named
        orders.add(&key, &order); // added
    }
    std::mem::forget(orders);
}
