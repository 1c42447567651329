//! Files and the clipboard.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, ClipboardEvent, HtmlAnchorElement, HtmlDocument, Url};

use super::listener::Listener;
use super::{document, window};

/// Browsers fail on a larger file, some of them silently.
const LARGEST_DOWNLOAD: usize = 2_000_000_000;
const NO_ROOM: &str =
    "The browser has no room for a file of this size. Export fewer letters at a time, or use dlq export.";

/// A file that is built part by part. The browser stores the parts, so the wasm's memory does not grow.
#[derive(Default)]
pub struct Download {
    parts: Array,
    bytes: usize,
}

impl Download {
    pub fn add(&mut self, part: &[u8]) -> Result<(), String> {
        self.bytes += part.len();
        if self.bytes > LARGEST_DOWNLOAD {
            return Err("A download may have at most 2 GB. Export fewer letters at a time, or use dlq export.".into());
        }
        let part = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(part))).or(Err(NO_ROOM))?;
        self.parts.push(&part);
        Ok(())
    }

    pub async fn save(self, name: &str) -> Result<(), String> {
        let saved = async {
            let options = BlobPropertyBag::new();
            // Never a type that a browser would open as a page of this origin.
            options.set_type("application/octet-stream");
            let whole = Blob::new_with_blob_sequence_and_options(&self.parts, &options)?;
            // Only reading shows that the browser could not store a part.
            JsFuture::from(whole.slice_with_i32(-1)?.text()).await?;
            save(&whole, name)
        };
        saved.await.or(Err(NO_ROOM.into()))
    }
}

fn save(file: &Blob, name: &str) -> Result<(), JsValue> {
    let url = Url::create_object_url_with_blob(file)?;
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&url);
    link.set_download(&name.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '-'), "_"));
    link.click();
    Url::revoke_object_url(&url)
}

/// Refuses invalid UTF-8, since a replacement character would end up in a payload.
pub async fn read(file: &Blob) -> Result<String, &'static str> {
    let bytes = JsFuture::from(file.array_buffer()).await.map_err(|_| "The browser could not read the file.")?;
    String::from_utf8(Uint8Array::new(&bytes).to_vec())
        .map_err(|_| "The file is not UTF-8. Save it as UTF-8, and choose it again.")
}

/// Says whether the text is on the clipboard.
pub async fn copy(text: &str) -> bool {
    if window().is_secure_context() && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok() {
        return true;
    }
    // Internal tools are often served over plain HTTP, where the clipboard API does not exist.
    let text = text.to_owned();
    let _filler = Listener::new(&document(), "copy", move |event| {
        event.prevent_default();
        _ = event.unchecked_into::<ClipboardEvent>().clipboard_data().map(|data| data.set_data("text/plain", &text));
    });
    document().unchecked_into::<HtmlDocument>().exec_command("copy") == Ok(true)
}
