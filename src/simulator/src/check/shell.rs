//! Commands for the user to paste, in the syntax of the system's usual shell.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shell {
    Posix,
    Windows,
}

impl Shell {
    /// On Windows it is PowerShell.
    pub const HERE: Self = if cfg!(windows) { Self::Windows } else { Self::Posix };

    /// Text as one argument.
    pub fn word(self, text: &str) -> String {
        let marks = if self == Self::Windows { r"_-./:\" } else { "_-./:" };
        let is_plain = |it: char| it.is_ascii_alphanumeric() || marks.contains(it);
        if !text.is_empty() && text.chars().all(is_plain) {
            text.to_owned()
        } else {
            self.quoted(text)
        }
    }

    /// A command that alone sees a variable.
    pub fn with_variable(self, name: &str, value: &str, command: &str) -> String {
        match self {
            Self::Posix => format!("{name}={} {command}", self.word(value)),
            Self::Windows => {
                format!("$env:{name}={}; {command}; $env:{name}=$null", self.quoted(value))
            }
        }
    }

    fn quoted(self, text: &str) -> String {
        format!("'{}'", text.replace('\'', if self == Self::Windows { "''" } else { r"'\''" }))
    }
}

#[cfg(test)]
mod tests {
    use super::Shell::{Posix, Windows};

    #[test]
    fn each_shell_has_its_own_quotes() {
        let texts = [r"out\7.json", "Ann's run", ""];
        assert_eq!(texts.map(|text| Posix.word(text)), [r"'out\7.json'", r"'Ann'\''s run'", "''"]);
        assert_eq!(texts.map(|text| Windows.word(text)), [r"out\7.json", "'Ann''s run'", "''"]);
    }

    #[test]
    fn a_variable_lasts_for_one_command() {
        assert_eq!(Posix.with_variable("SEED", "7", "go"), "SEED=7 go");
        assert_eq!(Windows.with_variable("SEED", "7", "go"), "$env:SEED='7'; go; $env:SEED=$null");
    }
}
