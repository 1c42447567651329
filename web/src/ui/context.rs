//! What every view is given: the app, the location, and signals that say when either has changed.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{Event, EventTarget};

use super::effect;
use super::feedback::Toast;
use super::navigation::Address;
use super::runs::Steer;
use super::tools::Tools;
use crate::app::{Catalog, Config, Console, Coverage, Engagement, ListCommand, Platform, Runs, Session, Topic};
use crate::backend::Clock;
use crate::browser::listener::Listener;
use crate::browser::locale::{self, Precision};
use crate::browser::{Browser, document, storage};
use crate::domain::cause::Cause;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::inventory::{Facet, Slot};
use crate::domain::run::{Plan, Remark};
use crate::domain::text::Text;
use crate::domain::view::{Location, Preferences};

/// The page or portal around the console.
pub trait Host {
    /// The view has changed. `replace` means that Back should skip the one before.
    fn navigate(&self, view: &str, replace: bool);

    fn link_to(&self, view: &str) -> String;

    /// `None` clears the count of the backend that was shown before.
    fn report_count(&self, _pending: Option<usize>) {}

    fn show_title(&self, _title: &str) {}

    fn report_error(&self, _message: &str) {}

    fn wants_audit(&self) -> bool {
        false
    }

    /// `entry` is JSON.
    fn report_audit(&self, _entry: &str) {}
}

#[derive(Clone)]
pub enum Dialog {
    /// With whether "Re-extract from source" starts ticked.
    Confirm(Rc<Plan>, bool),
    Steer(Text, Steer),
    /// With the cause as the list shows it.
    Remark(Rc<Remark>, Arc<Cause>),
    Check,
    Keys,
}

struct Parts {
    console: Rc<Console>,
    browser: Rc<Browser>,
    host: Rc<dyn Host>,
    runs: OnceCell<Rc<Runs>>,
    listeners: Vec<Listener>,
}

#[derive(Clone, Copy)]
pub struct Ui {
    parts: StoredValue<Parts, LocalStorage>,
    /// `None` until the second download has arrived.
    pub tools: RwSignal<Option<&'static Tools>>,
    pub list: Trigger,
    pub connection: Trigger,
    runs_changed: Trigger,
    /// Moves once a second.
    pub now: RwSignal<Millis>,
    pub location: RwSignal<Location>,
    /// The index of the backend that is shown.
    pub backend: RwSignal<usize>,
    pub preferences: RwSignal<Preferences>,
    /// The operator's name, where the configuration or the portal gives it.
    pub given_operator: RwSignal<Option<String>>,
    pub dialog: RwSignal<Option<Dialog>, LocalStorage>,
    pub toast: RwSignal<Option<Rc<Toast>>, LocalStorage>,
    pub(super) address: StoredValue<Address>,
    /// The run that this tab last began, whose progress shows under the list.
    pub latest_run: RwSignal<Option<Text>>,
    /// The letter that was last opened by a click. The location names only its id, which others may share.
    pub opened: RwSignal<Option<Slot>>,
    /// A run of this tab has halted by itself, and needs the operator.
    pub has_halted_run: RwSignal<bool>,
    pub is_scrolled: RwSignal<bool>,
    /// A click is on its way to becoming a run or a dialog.
    pub is_planning: RwSignal<bool>,
    /// Asks the list to take the keyboard's focus.
    pub list_wants_focus: RwSignal<bool>,
    pub root: NodeRef<Div>,
}

impl Ui {
    pub fn new(config: Config, browser: Rc<Browser>, host: Rc<dyn Host>) -> Self {
        let [list, connection, runs_changed] = [(); 3].map(|()| Trigger::new());
        let notify = move |topic| match topic {
            Topic::List => list.notify(),
            Topic::Connection => connection.notify(),
            Topic::Runs => runs_changed.notify(),
        };
        let (given_operator, preferences) = (config.operator.clone(), storage::load().unwrap_or_default());
        browser.set_utc(preferences.is_utc);
        let console = Rc::new(Console::start(config, browser.clone(), Rc::new(notify)));
        let ui = Self {
            now: RwSignal::new(browser.now()),
            parts: StoredValue::new_local(Parts {
                console,
                browser,
                host,
                runs: OnceCell::new(),
                listeners: Vec::new(),
            }),
            tools: RwSignal::new(None),
            list,
            connection,
            runs_changed,
            location: RwSignal::default(),
            backend: RwSignal::new(0),
            preferences: RwSignal::new(preferences),
            given_operator: RwSignal::new(given_operator),
            dialog: RwSignal::new_local(None),
            toast: RwSignal::new_local(None),
            address: StoredValue::default(),
            latest_run: RwSignal::new(None),
            opened: RwSignal::new(None),
            has_halted_run: RwSignal::new(false),
            is_scrolled: RwSignal::new(false),
            is_planning: RwSignal::new(false),
            list_wants_focus: RwSignal::new(false),
            root: NodeRef::new(),
        };
        ui.start_clock();
        ui.keep_host_informed();
        ui.track_activity();
        ui.keep_secrets_out_of_the_address();
        ui
    }

    pub fn console(self) -> Rc<Console> {
        self.parts.read_value().console.clone()
    }

    pub fn is_team(self) -> bool {
        self.console().config().team.is_some()
    }

    pub fn host(self) -> Rc<dyn Host> {
        self.parts.read_value().host.clone()
    }

    pub fn session(self) -> Rc<Session> {
        self.console().sessions()[self.backend.get_untracked()].clone()
    }

    /// The view that asks is drawn again when the list changes. The same goes for the coverage and the runs.
    pub fn catalog(self) -> Rc<Catalog> {
        self.list.track();
        self.session().catalog.clone()
    }

    pub fn coverage(self) -> Coverage {
        self.connection.track();
        self.session().loader.coverage()
    }

    /// Call this only from the tools, or the runs' code would move into the first download.
    pub fn runs(self) -> Rc<Runs> {
        self.runs_changed.track();
        let parts = self.parts.read_value();
        parts
            .runs
            .get_or_init(|| parts.console.join_runs().unwrap_or_else(|| parts.console.open_runs(parts.browser.log())))
            .clone()
    }

    pub fn change_list(self, command: ListCommand) {
        self.session().catalog.apply(command);
    }

    /// The task ends when the console is removed, so it never reads a signal that is gone.
    pub fn spawn(self, task: impl Future<Output = ()> + 'static) {
        self.browser().spawn(Box::pin(task));
    }

    pub async fn sleep(self, span: Millis) {
        self.browser().sleep(span).await;
    }

    /// Listens for as long as the console lives.
    pub fn listen(self, target: &EventTarget, event: &'static str, callback: impl FnMut(Event) + 'static) {
        self.keep_listener(Listener::new(target, event, callback));
    }

    pub fn keep_listener(self, listener: Listener) {
        self.parts.write_value().listeners.push(listener);
    }

    /// Says whether the change could be stored. If not, it holds until the page is closed.
    pub fn update_preferences(self, change: &dyn Fn(&mut Preferences)) -> bool {
        let stored = storage::change(change);
        let is_stored = stored.is_some();
        self.preferences.update(|preferences| match stored {
            Some(stored) => *preferences = stored,
            None => change(preferences),
        });
        self.browser().set_utc(self.preferences.read_untracked().is_utc);
        is_stored
    }

    pub fn set_given_operator(self, name: Option<String>) {
        let configured = self.console().config().operator.clone();
        // The team's server records the login, whatever the portal says.
        self.given_operator.set(if self.is_team() { configured.or(name) } else { name.or(configured) });
    }

    pub fn operator(self) -> String {
        self.given_operator.get_untracked().unwrap_or_else(|| self.preferences.read_untracked().operator.clone())
    }

    /// Keeps a name that was typed, so that it is asked for only once.
    pub fn remember_operator(self, name: &str) {
        if self.given_operator.get_untracked().is_none() {
            self.update_preferences(&|preferences| preferences.operator = name.trim().into());
        }
    }

    pub fn time(self, moment: Millis, precision: Precision) -> String {
        locale::time(moment, precision, self.preferences.read().is_utc)
    }

    pub fn exact_time(self, moment: Option<Millis>) -> String {
        moment.map_or_else(|| "unknown".into(), |moment| self.time(moment, Precision::Exact))
    }

    /// In the team's own words, where the configuration gives them.
    pub fn label_of(self, facet: Facet) -> String {
        match facet {
            Facet::Queue => self.console().config().queue_word.clone(),
            Facet::Type => self.console().config().type_word.clone(),
            _ => facet.label().into(),
        }
    }

    pub(super) fn browser(self) -> Rc<Browser> {
        self.parts.read_value().browser.clone()
    }

    fn start_clock(self) {
        self.spawn(async move {
            loop {
                self.sleep(SECOND).await;
                if !self.browser().is_hidden() {
                    self.now.set(self.browser().now());
                }
            }
        });
    }

    fn keep_host_informed(self) {
        let pending = Memo::new(move |_| self.pending());
        let mut has_reported = false;
        effect(move || {
            has_reported |= pending.get().is_some();
            has_reported.then(|| self.host().report_count(pending.get()))
        });
        effect(move || {
            let count =
                pending.get().filter(|pending| *pending > 0).map(|pending| format!("({}) ", locale::number(pending)));
            let warning = if self.has_halted_run.get() { "Run halted · " } else { "" };
            self.host().show_title(&[warning, &count.unwrap_or_default(), &self.console().config().title].concat());
        });
        let fault = Memo::new(move |_| self.coverage().fault.map(|fault| fault.for_the_record()));
        effect(move || fault.get().map(|fault| self.host().report_error(&fault)));
    }

    /// How many dead letters the backend has, loaded or not. `None` until it has said.
    pub fn pending(self) -> Option<usize> {
        self.connection.track();
        self.list.track();
        self.backend.track();
        self.session().pending()
    }

    fn track_activity(self) {
        effect(move || {
            self.backend.track();
            self.session()
                .catalog
                .engage(Engagement { has_dialog: self.dialog.read().is_some(), is_scrolled: self.is_scrolled.get() });
        });
        self.listen(&document(), "visibilitychange", move |_| {
            if !document().hidden() && !self.coverage().is_paused {
                self.session().loader.refresh();
            }
        });
    }
}
