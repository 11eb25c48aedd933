//! Printing users' text.

/// One line that cannot move the cursor, change colours or reorder what is around it.
pub fn for_terminal(text: &str) -> String {
    let harmless = |c: char| match c {
        _ if c.is_whitespace() => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(harmless).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_and_line_breaks_become_plain_characters() {
        assert_eq!(super::for_terminal("a\x1b[2J\r\nb\u{9b}\u{202e}é"), "a�[2J  b��é");
    }
}
