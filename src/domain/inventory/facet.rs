//! The fields that have few distinct values, and so can be offered as menus and compared as symbols.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Facet {
    Queue,
    Source,
    Target,
    Handler,
    Type,
    Class,
    Code,
    Category,
    Status,
}

impl Facet {
    pub const COUNT: usize = 9;
    pub const ALL: [Self; Self::COUNT] = [
        Self::Queue,
        Self::Source,
        Self::Target,
        Self::Handler,
        Self::Type,
        Self::Class,
        Self::Code,
        Self::Category,
        Self::Status,
    ];

    /// As it is typed in a search.
    pub fn name(self) -> &'static str {
        ["queue", "source", "target", "handler", "type", "class", "code", "category", "status"][self as usize]
    }

    pub fn label(self) -> &'static str {
        ["Queue", "Source", "Target", "Handler", "Type", "Error class", "Code", "Category", "Status"][self as usize]
    }

    pub fn comes_from_error(self) -> bool {
        matches!(self, Self::Class | Self::Code | Self::Category)
    }
}
