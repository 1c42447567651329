//! Options that have a name in a link and a label on screen.

pub trait Choice: Copy + Default + PartialEq + 'static {
    /// Each option, with its name and its label.
    const ALL: &[(Self, &str, &str)];

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|choice| choice.1 == name).map(|choice| choice.0)
    }

    fn name(self) -> &'static str {
        Self::ALL.iter().find(|choice| choice.0 == self).map_or("", |choice| choice.1)
    }

    fn label(self) -> &'static str {
        Self::ALL.iter().find(|choice| choice.0 == self).map_or("", |choice| choice.2)
    }
}
