//! The search box. The query is its chips followed by what is being typed, so the list follows every key.

use leptos::ev::{ClipboardEvent, KeyboardEvent, MouseEvent};
use leptos::prelude::*;

use crate::browser::locale::number;
use crate::domain::query::{Field, Paste, Query, Suggestion, Term, suggest, without_unfinished_term};
use crate::ui::tools::Tools;
use crate::ui::widgets::{button, icon_button};
use crate::ui::{Ui, effect, keys};

#[derive(Clone, Copy)]
struct Search {
    ui: Ui,
    chips: RwSignal<Query>,
    typed: RwSignal<String>,
    suggestions: RwSignal<Vec<Suggestion>>,
    highlighted: RwSignal<Option<usize>>,
}

pub fn search(ui: Ui) -> AnyView {
    let search = Search {
        ui,
        chips: RwSignal::new(ui.query()),
        typed: RwSignal::default(),
        suggestions: RwSignal::default(),
        highlighted: RwSignal::default(),
    };
    let query = Memo::new(move |_| ui.location.read().arrangement.query.clone());
    // A query that came from elsewhere (a menu, Back, a link) is all chips.
    effect(move || {
        if query.get() != untrack(|| search.text()) {
            search.chips.set(Query::parse(&query.get()));
            search.typed.set(String::new());
        }
    });
    // For what was typed before the suggestions' code arrived.
    effect(move || {
        let (tools, typed) = (ui.tools.get()?, search.typed.get_untracked());
        untrack(|| search.set_suggestions((tools.suggest)(ui, &typed)));
        Some(())
    });
    let chips = move || {
        ui.catalog()
            .without_secrets(&search.chips.read())
            .terms
            .iter()
            .enumerate()
            .map(|(position, term)| search.chip(position, term))
            .collect::<Vec<_>>()
    };
    let clear = move || {
        search.commit(Query::default());
        keys::focus(ui, "[type=search]");
    };
    let has_query = Memo::new(move |_| !query.read().is_empty());
    view! {
        <div class="search">
            {chips}
            <input
                type="search"
                aria-label="Search"
                aria-autocomplete="list"
                aria-controls="dlq-suggestions"
                aria-activedescendant=move || search.highlighted.get().map(suggestion_id)
                placeholder="Search errors, ids and payloads"
                autocomplete="off"
                spellcheck="false"
                prop:value=move || search.typed.get()
                on:input=move |event| search.type_in(&event_target_value(&event))
                on:keydown=move |event| search.on_key(&event)
                on:paste=move |event| search.on_paste(&event)
                on:blur=move |_| search.set_suggestions(Vec::new())
            />
            {move || has_query.get().then(|| button("quiet", "Clear filters", clear))}
            <kbd aria-hidden="true">"/"</kbd>
            <div class="suggestions" id="dlq-suggestions" role="listbox" aria-label="Suggestions">
                {move || search.options()}
            </div>
        </div>
    }
    .into_any()
}

pub fn suggestions(ui: Ui, typed: &str) -> Vec<Suggestion> {
    suggest(typed, &mut |facet| ui.catalog().values_of(facet))
}

fn suggestion_id(position: usize) -> String {
    format!("dlq-suggestion-{position}")
}

fn may_be_list(text: &str) -> bool {
    text.contains(['\n', '\r', '\t', ',', ';'])
}

impl Search {
    fn text(self) -> String {
        format!("{} {}", *self.chips.read(), without_unfinished_term(&self.typed.read())).trim().into()
    }

    fn type_in(self, typed: &str) {
        let is_first_key = self.typed.read_untracked().is_empty();
        self.typed.set(typed.into());
        let query = untrack(|| self.text());
        // One search is one step in the history, however many keys it took.
        if is_first_key {
            self.ui.go(|location| location.arrangement.query = query);
        } else {
            self.ui.adjust(|location| location.arrangement.query = query);
        }
        self.set_suggestions(
            self.ui.tools.get_untracked().map(|tools| (tools.suggest)(self.ui, typed)).unwrap_or_default(),
        );
    }

    fn commit(self, query: Query) {
        let was_typing = !self.typed.read_untracked().is_empty();
        let text = query.to_string();
        self.chips.set(query);
        self.typed.set(String::new());
        self.set_suggestions(Vec::new());
        if was_typing && !text.is_empty() {
            self.ui.adjust(|location| location.arrangement.query = text);
        } else {
            self.ui.go(|location| location.arrangement.query = text);
        }
    }

    fn commit_with(self, change: &dyn Fn(&mut Vec<Term>)) {
        let mut query = Query::parse(&untrack(|| self.text()));
        change(&mut query.terms);
        self.commit(query);
    }

    fn accept(self, suggestion: &Suggestion) {
        self.type_in(&suggestion.text);
        if suggestion.is_complete {
            self.commit_with(&|_| {});
        }
    }

    fn set_suggestions(self, suggestions: Vec<Suggestion>) {
        self.suggestions.set(suggestions);
        self.highlighted.set(None);
    }

    fn on_key(self, event: &KeyboardEvent) {
        let (suggestions, highlighted) = (self.suggestions.get_untracked(), self.highlighted.get_untracked());
        let (typed, count) = (self.typed.get_untracked(), suggestions.len());
        match (event.key().as_str(), highlighted) {
            _ if event.is_composing() => return,
            ("Enter", Some(position)) => self.accept(&suggestions[position]),
            // Taking the rest would drop a term that still lacks its value.
            ("Enter", None) if without_unfinished_term(&typed) != typed => {
                self.ui.show_message("The last term needs a value after its colon.")
            }
            ("Enter", None) if may_be_list(&typed) => self.when_tools_arrive(Box::new(move |tools| self.enter(tools))),
            ("Enter", None) => self.commit_with(&|_| {}),
            ("ArrowDown", _) if count > 0 => {
                self.highlighted.set(Some(highlighted.map_or(0, |position| (position + 1) % count)))
            }
            ("ArrowUp", _) if count > 0 => self.highlighted.set(Some((highlighted.unwrap_or(0) + count - 1) % count)),
            ("Escape", _) if count > 0 => self.set_suggestions(Vec::new()),
            ("ArrowDown" | "Escape", _) => self.ui.list_wants_focus.set(true),
            // Holding the key down to erase a word must not go on to eat the filters.
            ("Backspace", _) if typed.is_empty() && !event.repeat() => self.commit_with(&|terms| drop(terms.pop())),
            _ => return,
        }
        event.prevent_default();
    }

    /// The box may be gone by the time that the tools arrive.
    fn when_tools_arrive(self, work: Box<dyn FnOnce(&Tools)>) {
        self.ui.when_tools_arrive(Box::new(move |tools| _ = (!self.typed.is_disposed()).then(|| work(tools))));
    }

    fn enter(self, tools: &Tools) {
        if let Paste::Term(term) = (tools.read_paste)(&self.typed.get_untracked())
            && term.field == Field::Id
        {
            self.typed.set(term.to_string());
        }
        self.commit_with(&|_| {});
    }

    /// The box itself would run a pasted column together into one line.
    fn on_paste(self, event: &ClipboardEvent) {
        let pasted = event.clipboard_data().and_then(|data| data.get_data("text/plain").ok()).unwrap_or_default();
        let is_typing = match self.ui.tools.get_untracked() {
            Some(tools) => matches!((tools.read_paste)(&pasted), Paste::Typing),
            None => !may_be_list(&pasted),
        };
        if !is_typing {
            event.prevent_default();
            self.when_tools_arrive(Box::new(move |tools| self.paste(tools, &pasted)));
        }
    }

    fn paste(self, tools: &Tools, pasted: &str) {
        match (tools.read_paste)(pasted) {
            Paste::Typing => self.type_in(&(self.typed.get_untracked() + pasted)),
            Paste::Refused(reason) => self.ui.show_error(reason),
            Paste::Term(term) => {
                self.typed.update(|typed| *typed = typed.trim_end_matches("id:").into());
                // A second list would leave only the ids that are in both.
                self.commit_with(&|terms| {
                    terms.retain(|known| term.field != Field::Id || known.field != Field::Id || known.is_negated);
                    terms.push(term.clone());
                });
            }
        }
    }

    fn chip(self, position: usize, term: &Term) -> AnyView {
        let label = match (&term.field, term.values.as_slice()) {
            (Field::Cause, [id]) if !term.is_negated => {
                self.ui.catalog().cause(id).map(|cause| format!("cause: {}", cause.describe()))
            }
            _ => None,
        };
        let label = label.unwrap_or_else(|| term.label());
        let remove = move || {
            self.commit_with(&|terms| drop(terms.drain(position.min(terms.len())..(position + 1).min(terms.len()))));
            keys::focus(self.ui, "[type=search]");
        };
        let remove = icon_button("×", format!("Remove {label}"), remove);
        view! { <span class="chip"><span dir="auto" title=label.clone()>{label.clone()}</span>{remove}</span> }
            .into_any()
    }

    fn options(self) -> Vec<AnyView> {
        let option = |(position, suggestion): (usize, Suggestion)| {
            let (label, count) = (suggestion.label.clone(), suggestion.count.map(number));
            // On the press, so that the box does not lose the focus first.
            let accept = move |event: MouseEvent| {
                event.prevent_default();
                self.accept(&suggestion);
            };
            let is_highlighted = (self.highlighted.get() == Some(position)).to_string();
            view! {
                <div
                    class="item"
                    role="option"
                    id=suggestion_id(position)
                    aria-selected=is_highlighted
                    on:mousedown=accept
                >
                    <span>{label}</span>
                    <span class="muted">{count}</span>
                </div>
            }
            .into_any()
        };
        self.suggestions.get().into_iter().enumerate().map(option).collect()
    }
}
