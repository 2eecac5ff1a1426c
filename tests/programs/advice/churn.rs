// churn CASE: short-lived values. With `--cfg advised`, each case does as test_churn.py expects it
// to be told.
use std::collections::HashMap;
use std::fmt::Write;
use std::io::BufRead;

#[derive(Clone)]
#[allow(dead_code)]
struct Request {
    path: String,
    body: String,
}

#[inline(never)]
fn consume<T>(value: &T) {
    unsafe { std::ptr::read_volatile(value as *const T as *const u8) };
}

#[inline(never)]
fn cloned(names: &Vec<String>) {
    if cfg!(advised) {
        consume(names);
    } else {
        consume(&names.clone()); /* cloned */
    }
}

#[inline(never)]
fn formatted(id: u32, reused: &mut String) {
    if cfg!(advised) {
        reused.clear();
        write!(reused, "user {} of {}", id, u64::MAX).unwrap();
        consume(reused);
    } else {
        consume(&format!("user {} of {}", id, u64::MAX)); /* formatted */
    }
}

#[inline(never)]
fn number(id: u32, reused: &mut String) {
    if cfg!(advised) {
        reused.clear();
        write!(reused, "{}", id).unwrap();
        consume(reused);
    } else {
        consume(&id.to_string()); /* number */
    }
}

#[inline(never)]
fn collected(id: u32, reused: &mut Vec<u32>) {
    let odd = (id..id + 40).filter(|number| number % 2 == 1);
    if cfg!(advised) {
        reused.clear();
        reused.extend(odd);
        consume(reused);
    } else {
        consume(&odd.collect::<Vec<_>>()); /* collected */
    }
}

#[inline(never)]
fn growing(id: u32, reused: &mut Vec<u32>) {
    let mut fresh = Vec::new();
    let found = if cfg!(advised) { reused } else { &mut fresh };
    found.clear();
    for number in id..id + 40 {
        found.push(number); /* growing */
    }
    consume(found);
}

#[inline(never)]
fn derived(request: &Request) {
    if cfg!(advised) {
        consume(request);
    } else {
        consume(&request.clone()); /* derived */
    }
}

#[inline(never)]
fn member(text: &String) {
    consume(&Request { path: text.clone(), body: text.clone() }); /* member */
}

#[inline(never)]
fn keyed(word: &String, counts: &mut HashMap<String, u32>) {
    if cfg!(advised) && counts.contains_key(word) {
        *counts.get_mut(word).unwrap() += 1;
    } else {
        *counts.entry(word.clone()).or_insert(0) += 1; /* keyed */
    }
}

#[inline(never)]
fn lines(mut input: &[u8], reused: &mut String) {
    if cfg!(advised) {
        while input.read_line(reused).unwrap() > 0 {
            consume(reused);
            reused.clear();
        }
    } else {
        for line in input.lines() { /* lines */
            consume(&line.unwrap());
        }
    }
}

fn main() {
    let case = std::env::args().nth(1).unwrap();
    let names = vec![case.repeat(3); 5];
    let request = Request { path: case.clone(), body: case.clone() };
    let (mut text, mut numbers) = (String::new(), Vec::new());
    let words: Vec<String> = (0..5000).map(|id| id.to_string()).collect();
    let mut counts = HashMap::new();
    for id in 0..20000 {
        match case.as_str() {
            "cloned" => cloned(&names),
            "derived" => derived(&request),
            "member" => member(&case),
            "keyed" => keyed(&words[id as usize % words.len()], &mut counts),
            "lines" => lines(b"one line\nand another\n", &mut text),
            "formatted" => formatted(id, &mut text),
            "number" => number(id, &mut text),
            "collected" => collected(id, &mut numbers),
            _ => growing(id, &mut numbers),
        }
    }
}
