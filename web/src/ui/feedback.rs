//! Telling the operator how a click went, and the two ways in which data leaves the page.

use std::rc::Rc;

use leptos::prelude::*;

use super::Ui;
use crate::browser::files::{self, Download};
use crate::domain::inventory::Slot;

pub struct Toast {
    pub message: String,
    pub is_error: bool,
    pub offer: Option<Offer>,
}

/// A button's label, and what it does.
type Offer = (&'static str, Box<dyn Fn()>);

impl Ui {
    pub fn show_message(self, message: impl Into<String>) {
        self.toast.set(Some(Rc::new(Toast { message: message.into(), is_error: false, offer: None })));
    }

    pub fn show_offer(self, message: String, label: &'static str, action: impl Fn() + 'static) {
        self.toast.set(Some(Rc::new(Toast { message, is_error: false, offer: Some((label, Box::new(action))) })));
    }

    pub fn show_error(self, message: String) {
        self.host().report_error(&message);
        self.toast.set(Some(Rc::new(Toast { message, is_error: true, offer: None })));
    }

    /// Copies `masked` if there is one, and then offers `exact`.
    pub fn copy(self, exact: String, masked: Option<String>) {
        let Some(masked) = masked else { return self.copy_with_message(exact, "Copied.") };
        self.spawn(async move {
            if self.write_clipboard(&masked).await {
                self.show_offer("Copied, with secret values hidden.".into(), "Copy unmasked", move || {
                    self.copy(exact.clone(), None)
                });
            }
        });
    }

    pub fn copy_with_message(self, text: String, message: &'static str) {
        self.spawn(async move {
            if self.write_clipboard(&text).await {
                self.show_message(message);
            }
        });
    }

    async fn write_clipboard(self, text: &str) -> bool {
        let is_copied = files::copy(text).await;
        if !is_copied {
            self.show_error("The browser did not allow copying.".into());
        }
        is_copied
    }

    /// Reads the payloads that did not come with the list.
    pub fn read_payloads(self, slots: Vec<Slot>) {
        self.spawn(async move {
            _ = self.session().payloads.read(&slots).await.map_err(|fault| self.show_error(fault.for_the_record()))
        });
    }

    pub fn download(self, name: &str, mut parts: &mut dyn Iterator<Item = &[u8]>) {
        let (mut download, name) = (Download::default(), name.to_owned());
        let added = Iterator::try_for_each(&mut parts, |part| download.add(part));
        let saved = async move {
            added?;
            download.save(&name).await
        };
        self.spawn(async move { _ = saved.await.map_err(|problem| self.show_download_error(&problem)) });
    }

    pub fn show_download_error(self, problem: &str) {
        self.show_error(format!("Nothing was downloaded. {problem}"));
    }
}
