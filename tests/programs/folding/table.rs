//! A dependency, which the test puts where cargo would.
use std::collections::HashMap;

#[derive(Default)]
pub struct Table<T> {
    rows: HashMap<String, Vec<T>>,
}

impl<T: Clone> Table<T> {
    pub fn add(&mut self, key: &str, value: &T) {
        self.rows.entry(key.to_string()).or_default().push(value.clone());
    }
}

pub fn key_for(number: u64) -> String {
    format!("customer number {}", number % 500)
}
