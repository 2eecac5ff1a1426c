// lost WAY [fixed]: loses blocks in one way. With `fixed`, it does as cairn's advice says.
use std::cell::RefCell;
use std::hint::black_box;
use std::rc::{Rc, Weak};

struct Peer {
    strong: RefCell<Option<Rc<Peer>>>,
    weak: RefCell<Weak<Peer>>,
    _data: Vec<u8>,
}

#[inline(never)]
fn boxed(fixed: bool) {
    let names = vec![7u64; 500];
    let raw = black_box(Box::into_raw(Box::new(names)));
    if fixed {
        drop(unsafe { Box::from_raw(raw) });
    }
}

#[inline(never)]
fn forgotten(fixed: bool) {
    let buffer = black_box(Vec::<u8>::with_capacity(3000));
    if !fixed {
        std::mem::forget(buffer);
    }
}

#[inline(never)]
fn cycle(fixed: bool) {
    let peer = Peer { strong: None.into(), weak: Weak::new().into(), _data: vec![1; 900] };
    let peer = black_box(Rc::new(peer));
    if fixed {
        *peer.weak.borrow_mut() = Rc::downgrade(&peer);
    } else {
        *peer.strong.borrow_mut() = Some(peer.clone());
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let run = match arguments[1].as_str() {
        "boxed" => boxed,
        "forgotten" => forgotten,
        _ => cycle,
    };
    for _ in 0..200 {
        run(arguments.len() > 2);
    }
}
