// growth CASE: collections that grow. test_churn.py puts the advised call in place of `new()`.
use std::collections::{HashMap, VecDeque};

#[allow(dead_code)]
struct Order {
    id: u64,
    price: f64,
    amount: u64,
}

#[inline(never)]
fn orders(count: u64) -> Vec<Order> {
    let mut row = Vec::new();
    for id in 0..count {
        row.push(Order { id, price: 1.0, amount: 2 }); /* orders */
    }
    row
}

#[inline(never)]
fn queue(count: u64) -> VecDeque<u16> {
    let mut queue = VecDeque::new();
    for id in 0..count {
        queue.push_back(id as u16); /* queue */
    }
    queue
}

#[inline(never)]
fn text(count: u64) -> String {
    let mut line = String::new();
    for _ in 0..count {
        line.push_str("field,"); /* text */
    }
    line
}

#[inline(never)]
fn pieces(count: u64) -> String {
    let mut line = String::new();
    for _ in 0..count {
        line.push_str("some key"); /* pieces */
        line.push_str(": a value"); /* pieces */
        line.push_str(", another"); /* pieces */
    }
    line
}

#[inline(never)]
fn table(count: u64) -> HashMap<u64, u32> {
    let mut index = HashMap::new();
    for id in 0..count {
        index.insert(id, 1); /* table */
    }
    index
}

fn repeat<T>(fill: fn(u64) -> T) {
    let count = 100 * std::env::args().count() as u64;
    let kept: Vec<T> = (0..1000).map(|_| fill(count)).collect();
    println!("{:p}", kept.as_ptr());
}

fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "orders" => repeat(orders),
        "queue" => repeat(queue),
        "text" => repeat(text),
        "pieces" => repeat(pieces),
        _ => repeat(table),
    }
}
