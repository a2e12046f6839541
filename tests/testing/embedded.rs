//! Reads the data that a page embeds.

use serde_json::Value;

const KINDS: &str =
    "start call timer send deliver drop observe compute life read write sync lost-write state";

pub fn data_of(html: &str) -> Value {
    let (_, rest) = html.split_once(r#"id="run">"#).unwrap();
    // A browser ends the element at the first closing tag, wherever that is.
    serde_json::from_str(rest.split_once("</script").unwrap().0).unwrap()
}

/// As the terminal would print it.
pub fn story_of(data: &Value) -> String {
    let line = |line: &Value| {
        let [margin, text] = ["margin", "text"].map(|key| line[key].as_str().unwrap());
        let mark = if line["isEvidence"] == true { '>' } else { ' ' };
        if margin.is_empty() {
            format!("\n  {text}")
        } else {
            format!("\n{mark}{margin:>12}  {text}")
        }
    };
    let chapters = data["story"]["chapters"].as_array().unwrap().iter().map(|chapter| {
        let lines = String::from_iter(chapter["lines"].as_array().unwrap().iter().map(line));
        format!("{}{lines}", chapter["heading"].as_str().unwrap())
    });
    Vec::from_iter(chapters).join("\n\n")
}

#[derive(Debug)]
pub struct Row {
    pub serial: u64,
    pub at: u64,
    pub cause: Option<u64>,
    /// Its kind, its peer (-1 for the test) and its text.
    pub words: String,
}

pub fn rows_of(data: &Value) -> Vec<Row> {
    let numbers: Vec<u64> = serde_json::from_value(data["log"]["rows"].clone()).unwrap();
    let (mut serial, mut at) = (0, 0);
    let row = |row: &[u64]| {
        (serial, at) = (serial + row[0], at + row[1]);
        let text = data["log"]["texts"][row[7] as usize].as_str().unwrap();
        let kind = KINDS.split(' ').nth(row[2] as usize).unwrap();
        let words = format!("{kind} {} {text}", row[3] as i64 - 1);
        let cause = (row[5] > 0).then(|| serial - row[5]);
        Row { serial, at, cause, words: words.trim_end().to_owned() }
    };
    numbers.chunks(9).map(row).collect()
}

/// The last row's words, then its cause's, and so on as far as the page goes.
pub fn last_chain(rows: &[Row]) -> Vec<&str> {
    let cause = |row: &&Row| {
        rows.binary_search_by_key(&row.cause?, |row| row.serial).ok().map(|place| &rows[place])
    };
    std::iter::successors(rows.last(), cause).map(|row| row.words.as_str()).collect()
}
