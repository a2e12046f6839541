//! Phrases that error messages share.

use std::io;

/// Either "did you mean `x`?" or, when nothing is close to `word`, "expected one of ...".
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let word = shorten(word).to_lowercase();
    let allowed_edits = (word.chars().count() / 3).max(1);
    let closest = known
        .iter()
        .map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name))
        .filter(|&(edits, name)| edits <= allowed_edits && edits < name.len())
        .min_by_key(|&(edits, _)| edits);
    match closest {
        Some((_, name)) => format!("did you mean `{name}`?"),
        None => format!("expected {}", one_of(&known)),
    }
}

/// The one known name that a word is but for letter case and padding, or else the word itself.
pub fn as_spelt<'a>(word: &'a str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let mut alike = known.into_iter().filter(|name| name.eq_ignore_ascii_case(word.trim()));
    alike.next().filter(|_| alike.next().is_none()).unwrap_or(word)
}

/// Lists the valid names.
pub(crate) fn one_of(known: &[&str]) -> String {
    match known {
        [] => "none here".to_owned(),
        [only] => format!("`{only}`"),
        _ => format!("one of `{}`", known.join("`, `")),
    }
}

/// The user's text in quotes, cut short and with control characters escaped.
pub fn quote(text: &str) -> String {
    format!("{:?}", shorten(text))
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// "1 row" or "3 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The system's reason, without its error number.
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_a_close_name_or_lists_them_all() {
        let known = ["latency", "loss", "at"];
        assert_eq!(suggest("latancy", known), "did you mean `latency`?");
        assert_eq!(suggest("LOSS", known), "did you mean `loss`?");
        assert_eq!(suggest("lsos", known), "did you mean `loss`?");
        assert_eq!(suggest("do", known), "expected one of `latency`, `loss`, `at`");
        assert_eq!(suggest("x", ["y"]), "expected `y`");
    }

    #[test]
    fn quoted_text_is_short_and_printable() {
        assert_eq!(quote("a\u{1b}b"), r#""a\u{1b}b""#);
        assert_eq!(quote(&"é".repeat(99)), format!("\"{}...\"", "é".repeat(60)));
    }
}
