//! Fits labels along an axis.

/// A label, under a point in pixels.
type Label = ((i32, i32), String);

const LETTER_WIDTH: i32 = 9;

/// Takes labels from left to right. Numbers that would overlap are left out, as their neighbours
/// imply them. Names cannot be, so they lose a folder that all share, and then their middles.
pub(super) fn fit(mut labels: Vec<Label>) -> Vec<Label> {
    if labels.iter().all(|(_, text)| text.parse::<f64>().is_ok()) {
        let mut last_end = i32::MIN;
        labels.retain(|((x, _), text)| {
            let half_width = 4 * text.len() as i32;
            let fits = x - half_width > last_end;
            last_end = if fits { x + half_width } else { last_end };
            fits
        });
        return labels;
    }
    let gap = labels.windows(2).map(|pair| pair[1].0.0 - pair[0].0.0).min().unwrap_or(i32::MAX);
    let first = labels[0].1.clone();
    let mut folders = first.rmatch_indices(['/', '\\']).map(|(at, _)| &first[..=at]);
    let folder = folders.find(|it| labels.iter().all(|(_, text)| text.starts_with(it)));
    for (_, text) in &mut labels {
        *text =
            shortened(&text[folder.map_or(0, str::len)..], (gap / LETTER_WIDTH).max(3) as usize);
    }
    labels
}

fn shortened(text: &str, most: usize) -> String {
    let letters = Vec::from_iter(text.chars());
    if letters.len() <= most {
        return text.to_owned();
    }
    let (head, tail) = (&letters[..most / 2], &letters[letters.len() - (most - 1) / 2..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(gap: i32, texts: &[&str]) -> Vec<String> {
        let labels = (0..).zip(texts).map(|(place, text)| ((place * gap, 0), text.to_string()));
        fit(labels.collect()).into_iter().map(|(_, text)| text).collect()
    }

    #[test]
    fn every_name_stays_and_crowded_numbers_thin_out() {
        let files = ["data/a/king.top", "data/b/planetlab-490.txt"];
        assert_eq!(fitted(300, &files), ["a/king.top", "b/planetlab-490.txt"]);
        assert_eq!(fitted(99, &files), ["a/king.top", "b/pla…0.txt"]);
        assert_eq!(fitted(20, &["1000", "2000", "3000"]), ["1000", "3000"]);
    }
}
