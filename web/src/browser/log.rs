//! The audit log in `IndexedDB`: one store of JSON texts, with records under 1, 2, 3… and the rest under their names.
//!
//! `add` refuses a key that is taken, which makes an append a compare-and-swap between tabs.

use std::cell::{Cell, RefCell};

use futures_util::future::LocalBoxFuture;
use js_sys::{Array, Function, Object, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{IdbDatabase, IdbKeyRange, IdbRequest, IdbTransaction};

use super::listener::Listener;
use super::{describe, options, window};
use crate::app::{Append, Log};

const DATABASE: &str = "dlq-console";
const STORE: &str = "log";

#[wasm_bindgen]
extern "C" {
    /// web-sys has no stable binding for a transaction's options.
    #[wasm_bindgen(extends = IdbDatabase)]
    #[derive(Clone)]
    type Database;

    #[wasm_bindgen(method, catch)]
    fn transaction(this: &Database, store: &str, mode: &str, options: &Object) -> Result<IdbTransaction, JsValue>;
}

#[derive(Default)]
pub struct BrowserLog {
    database: RefCell<Option<Database>>,
    has_asked_to_persist: Cell<bool>,
}

impl Log for BrowserLog {
    fn read_records(&self, count: u64, most: usize) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        let (first, last) = (count as f64 + 1.0, count as f64 + most as f64);
        Box::pin(async move { self.read(first.into(), last.into()).await.map_err(|error| explain(&error)) })
    }

    fn read_keyed(&self, prefix: String) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        let last = format!("{prefix}\u{ffff}");
        Box::pin(async move { self.read(prefix.into(), last.into()).await.map_err(|error| explain(&error)) })
    }

    fn append(&self, append: Append) -> LocalBoxFuture<'_, Result<bool, String>> {
        Box::pin(async move { self.write(&append).await.map_err(|error| explain(&error)) })
    }
}

impl BrowserLog {
    pub fn close(&self) {
        self.database.take().iter().for_each(|database| database.close());
    }

    async fn read(&self, first: JsValue, last: JsValue) -> Result<Vec<String>, JsValue> {
        let store = self.begin("readonly", false).await?.object_store(STORE)?;
        let request = store.get_all_with_key(&IdbKeyRange::bound(&first, &last)?.into())?;
        let texts: Array = result_of(&request).await?.unchecked_into();
        Ok(texts.iter().map(|text| text.as_string().unwrap_or_default()).collect())
    }

    async fn write(&self, Append { after, records, keyed, is_durable }: &Append) -> Result<bool, JsValue> {
        // A browser that is short of space may delete storage that is not persistent. Firefox prompts for this, so it
        // is asked for only at the first durable write.
        if *is_durable && window().is_secure_context() && !self.has_asked_to_persist.replace(true) {
            _ = window().navigator().storage().persist();
        }
        let transaction = self.begin("readwrite", *is_durable).await?;
        let store = transaction.object_store(STORE)?;
        let added =
            records.iter().zip(after + 1..).map(|(text, key)| store.add_with_key(&text.into(), &(key as f64).into()));
        let replaced = keyed.iter().map(|(key, text)| {
            if text.is_empty() { store.delete(&key.into()) } else { store.put_with_key(&text.into(), &key.into()) }
        });
        for request in added.chain(replaced) {
            request.inspect_err(|_| _ = transaction.abort())?;
        }
        let listen = |committed: &Function, aborted: &Function| {
            transaction.set_oncomplete(Some(committed));
            transaction.set_onabort(Some(aborted));
        };
        match (succeeds(&listen).await, transaction.error()) {
            (true, _) => Ok(true),
            (false, Some(error)) if error.name() == "ConstraintError" => Ok(false),
            (false, error) => Err(error.map_or_else(|| "the write was aborted".into(), JsValue::from)),
        }
    }

    async fn begin(&self, mode: &str, is_durable: bool) -> Result<IdbTransaction, JsValue> {
        let known = self.database.borrow().clone();
        let database = match known {
            Some(database) => database,
            None => open().await?,
        };
        self.database.replace(Some(database.clone()));
        database.transaction(STORE, mode, &options(&[("durability", if is_durable { "strict" } else { "relaxed" })]))
    }
}

async fn open() -> Result<Database, JsValue> {
    let request = window().indexed_db()?.ok_or("IndexedDB is switched off")?.open_with_u32(DATABASE, 1)?;
    let create = Listener::new(&request, "upgradeneeded", {
        let request = request.clone();
        move |_| {
            _ = request
                .result()
                .and_then(|database| database.unchecked_into::<IdbDatabase>().create_object_store(STORE))
        }
    });
    // A task of its own keeps the listener alive if the console is removed, or the database would lack its store.
    let (opened, database) = futures_channel::oneshot::channel();
    wasm_bindgen_futures::spawn_local(async move {
        _ = opened.send(result_of(&request).await);
        drop(create);
    });
    Ok(database.await.map_err(|_| "it did not open")??.unchecked_into())
}

async fn result_of(request: &IdbRequest) -> Result<JsValue, JsValue> {
    let listen = |success: &Function, failure: &Function| {
        request.set_onsuccess(Some(success));
        request.set_onerror(Some(failure));
    };
    if succeeds(&listen).await { request.result() } else { Err(request.error()?.map_or(JsValue::NULL, JsValue::from)) }
}

/// `listen` attaches the two callbacks. They are plain JavaScript functions, so either may fire after the task is gone.
async fn succeeds(listen: &dyn Fn(&Function, &Function)) -> bool {
    JsFuture::from(Promise::new(&mut |resolve, reject| listen(&resolve, &reject))).await.is_ok()
}

fn explain(error: &JsValue) -> String {
    let said = describe(error);
    let cause = if said.contains("QuotaExceeded") {
        "this browser's storage is full"
    } else {
        "this browser's storage is blocked or was cleared"
    };
    format!("{cause} ({said})")
}
