//! Prints what a run would do to a library: `cargo run --example preview -- DIR`

use skill_curator::{Curator, Error};

fn main() -> Result<(), Error> {
    let root = std::env::args_os().nth(1).unwrap_or_else(|| "examples/demo/skills".into());
    for decision in Curator::open(root)?.plan()? {
        let change = decision.change.map_or("keep".to_owned(), |change| change.to_string());
        println!("{change:<11}{:<24}{}", decision.name, decision.reason);
    }
    Ok(())
}
