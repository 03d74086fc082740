use std::collections::HashMap;

#[inline(never)]
fn tally(count: u64) -> HashMap<String, u64> {
    let mut seen = HashMap::new();
    for at in 0..count {
        *seen.entry((at * 31 % 5003).to_string()).or_insert(0) += 1;
    }
    seen
}

fn main() {
    println!("{}", tally(20_000).len());
}
