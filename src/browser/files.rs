//! Files and the clipboard.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, ClipboardEvent, HtmlAnchorElement, HtmlDocument, Url};

use super::listener::Listener;
use super::{document, window};

pub fn download(name: &str, parts: &mut dyn Iterator<Item = &[u8]>) -> Result<(), JsValue> {
    let options = BlobPropertyBag::new();
    // Never a type that a browser would open as a page of this origin.
    options.set_type("application/octet-stream");
    let parts: Array = parts.map(Uint8Array::from).collect();
    let url = Url::create_object_url_with_blob(&Blob::new_with_u8_array_sequence_and_options(&parts, &options)?)?;
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&url);
    link.set_download(&name.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '-'), "_"));
    link.click();
    Url::revoke_object_url(&url)
}

pub async fn read(file: &Blob) -> Result<String, &'static str> {
    JsFuture::from(file.text())
        .await
        .ok()
        .and_then(|text| text.as_string())
        .ok_or("The browser could not read the file.")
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
