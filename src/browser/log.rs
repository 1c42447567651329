//! The audit log in `IndexedDB`: one store of JSON texts under the keys 1, 2, 3…
//!
//! `add` refuses a key that is taken, which makes an append a compare-and-swap between tabs.

use futures_util::future::LocalBoxFuture;
use js_sys::{Array, Function, Promise};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{IdbDatabase, IdbKeyRange, IdbObjectStore, IdbRequest, IdbTransactionMode};

use super::listener::Listener;
use super::{Browser, describe, window};
use crate::app::Log;

const DATABASE: &str = "dlq-console";
const STORE: &str = "log";
const RECORDS_IN_A_READ: u32 = 2000;

impl Log for Browser {
    fn read_after(&self, count: u64) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        Box::pin(async move { self.read(count).await.map_err(|error| explain(&error)) })
    }

    fn append_after(&self, count: u64, records: Vec<String>) -> LocalBoxFuture<'_, Result<bool, String>> {
        Box::pin(async move { self.append(count, &records).await.map_err(|error| explain(&error)) })
    }
}

impl Browser {
    async fn read(&self, count: u64) -> Result<Vec<String>, JsValue> {
        let after = IdbKeyRange::lower_bound_with_open(&(count as f64).into(), true)?;
        let request =
            self.store(IdbTransactionMode::Readonly).await?.get_all_with_key_and_limit(&after, RECORDS_IN_A_READ)?;
        Ok(result_of(&request)
            .await?
            .unchecked_into::<Array>()
            .iter()
            .map(|record| record.as_string().unwrap_or_default())
            .collect())
    }

    async fn append(&self, count: u64, records: &[String]) -> Result<bool, JsValue> {
        let store = self.store(IdbTransactionMode::Readwrite).await?;
        let transaction = store.transaction();
        for (record, key) in records.iter().zip(count + 1..) {
            store.add_with_key(&record.into(), &(key as f64).into()).inspect_err(|_| _ = transaction.abort())?;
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

    async fn store(&self, mode: IdbTransactionMode) -> Result<IdbObjectStore, JsValue> {
        let known = self.database.borrow().clone();
        let database = match known {
            Some(database) => database,
            None => open().await?,
        };
        self.database.replace(Some(database.clone()));
        database.transaction_with_str_and_mode(STORE, mode)?.object_store(STORE)
    }
}

async fn open() -> Result<IdbDatabase, JsValue> {
    let request = window().indexed_db()?.ok_or("IndexedDB is switched off")?.open_with_u32(DATABASE, 1)?;
    let create = Listener::new(&request, "upgradeneeded", {
        let request = request.clone();
        move |_| {
            _ = request
                .result()
                .and_then(|database| database.unchecked_into::<IdbDatabase>().create_object_store(STORE))
        }
    });
    // An upgrade that nobody answered would leave a database without its store, so it outlives a removed console.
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
