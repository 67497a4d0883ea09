//! The `jsonl` protocol: a hello, then one result for each request.

use std::io::{self, BufRead};
use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::launch::Order;
use super::output::print_json;
use crate::error::{Concerning, Result};
use crate::judge::PROPERTIES;

#[derive(Deserialize)]
struct Request {
    seed: u64,
}

pub fn serve(file: &Path) -> Result<()> {
    print_json(&json!({ "protocol": 1, "properties": PROPERTIES }))?;
    for (number, line) in (1..).zip(io::stdin().lock().lines()) {
        let line = line.cannot("read standard input")?;
        if !line.trim().is_empty() {
            let action = format_args!(r#"read line {number} as a request such as {{"seed":7}}"#);
            let Request { seed } = serde_json::from_str(&line).cannot(action)?;
            print_json(&Order { seed, wants_files: false }.run(file)?)?;
        }
    }
    Ok(())
}
