//! Parts that several views are made of.

mod badge;
mod controls;
mod notices;
mod overlay;
mod viewport;

pub use badge::{
    badge, category_badge, category_tone, cause_text, outcome_badge, outcome_tone, retries_badge, status_badge,
};
pub use controls::{
    action_button, button, checkbox, icon_button, named_action, named_button, reextract_checkbox, select, text_field,
};
pub use notices::{toast, tooltip};
pub use overlay::{cancel_button, close_overlay, menu, modal, name_field};
pub use viewport::{Viewport, px, virtual_list};
