//! The page as the daemon serves it, one view a request.

use std::sync::Arc;

use askama::Template;
use axum::{extract::Query, http::Uri};
use jiff::Timestamp;
use serde::Deserialize;

use super::{
    download, format,
    history::{Entry, History},
    links::{Href, Links, encode},
    overview::{Overview, Room},
    subject::SubjectPage,
    windows::Windows,
};
use crate::{result::WindowResult, text::for_terminal};

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src data:; base-uri 'none'; \
                      form-action 'none'; frame-ancestors 'none'";

/// What the daemon has to show.
#[derive(Clone, Copy, Default)]
pub struct Site<'a> {
    /// Oldest first. Older windows may lack their evidence and senses.
    pub history: &'a [Arc<WindowResult>],
    pub next_window: Option<Timestamp>,
    /// Shown on every page, such as "Synthetic sample".
    pub notice: Option<&'a str>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Response {
    fn new(status: u16, media_type: &str, body: String) -> Self {
        let headers = vec![
            ("content-type", format!("{media_type}; charset=utf-8")),
            ("content-security-policy", POLICY.into()),
            ("x-content-type-options", "nosniff".into()),
            ("referrer-policy", "no-referrer".into()),
            // Pages quote private text.
            ("cache-control", "no-store".into()),
        ];
        Self { status, headers, body }
    }

    fn with(mut self, name: &'static str, value: String) -> Self {
        self.headers.push((name, value));
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Overview,
    Windows,
    Word,
    Messages,
    Download,
}

/// Answers a GET.
pub fn respond(site: &Site, path: &str, query: Option<&str>) -> Response {
    let answer = |route| site.answer(route, query.unwrap_or_default());
    let answered = match path {
        "/" => answer(Route::Overview),
        "/windows" => answer(Route::Windows),
        "/word" => answer(Route::Word),
        "/messages" => answer(Route::Messages),
        "/download" => answer(Route::Download),
        "/style.css" => {
            Ok(Response::new(200, "text/css", include_str!("../../templates/style.css").into()))
        }
        _ => site.refuse(&Refusal::new(404, "No such page", "Nothing is at this address.")),
    };
    answered.unwrap_or_else(|error| {
        tracing::error!("cannot render {path}: {error:#}");
        Response::new(500, "text/plain", "This page cannot be shown; the log says why.\n".into())
    })
}

/// Why there is no view to show.
#[derive(Template)]
#[template(path = "refusal.html", whitespace = "minimize")]
struct Refusal {
    status: u16,
    title: &'static str,
    reason: String,
    /// The nearest thing that can be shown.
    instead: Href,
}

impl Refusal {
    fn new(status: u16, title: &'static str, reason: impl Into<String>) -> Self {
        Self { status, title, reason: reason.into(), instead: Href::default() }
    }
}

#[derive(Template)]
#[template(path = "served.html")]
struct Document<'a> {
    title: &'a str,
    notice: Option<&'a str>,
    view: String,
}

impl Site<'_> {
    fn answer(&self, route: Route, query: &str) -> anyhow::Result<Response> {
        let Some(history) = &History::new(self.history) else { return self.waiting(route) };
        let links = &Links { history, report: None };
        let request = match Request::parse(route, query) {
            Ok(request) => request,
            Err(refusal) => return self.refuse(&refusal),
        };
        match route {
            Route::Windows => self.show(200, "All windows", &Windows { links }),
            Route::Overview => match request.window(history) {
                Some(at) => {
                    let overview = Overview::new(links, at, Room::FULL, self.next_window);
                    self.show(200, &overview.headline(), &overview)
                }
                None => self.refuse(&no_window(history, links.overview(history.latest()))),
            },
            Route::Word | Route::Messages | Route::Download => match request.entry(links) {
                Ok(entry) if route == Route::Download => self.download(links, entry),
                Ok(entry) => {
                    let subject = SubjectPage::new(links, entry)?;
                    self.show(200, &subject.title(), &subject)
                }
                Err(refusal) => self.refuse(&refusal),
            },
        }
    }

    fn waiting(&self, route: Route) -> anyhow::Result<Response> {
        let due = self.next_window.map(|time| format!(" It is due {}.", format::moment(time)));
        let reason = format!(
            "Results appear here once a window has closed and been scored.{} \
             This page reloads by itself.",
            due.unwrap_or_default()
        );
        // A script must not save this page as its sample.
        let status = if route == Route::Download { 404 } else { 200 };
        let page = self.refuse(&Refusal::new(status, "Waiting for the first window", reason))?;
        Ok(page.with("refresh", "5".into()))
    }

    fn download(&self, links: &Links, entry: Entry) -> anyhow::Result<Response> {
        if download::uses(entry.result).is_empty() {
            let reason = "Only recent windows keep their sampled messages, and none do when \
                          examples are turned off or there were too few to score.";
            let refusal = Refusal::new(404, "No sample to download", reason);
            return self.refuse(&Refusal { instead: links.subject(entry), ..refusal });
        }
        let name = download::file_name(links.history, entry);
        // curl reads only the first form.
        let ascii = name.replace(|c: char| !c.is_ascii(), "_");
        let disposition =
            format!("attachment; filename=\"{ascii}\"; filename*=UTF-8''{}", encode(&name));
        let lines = download::json_lines(links.history, entry)?;
        Ok(Response::new(200, "application/jsonl", lines).with("content-disposition", disposition))
    }

    fn refuse(&self, refusal: &Refusal) -> anyhow::Result<Response> {
        self.show(refusal.status, refusal.title, refusal)
    }

    fn show(&self, status: u16, title: &str, view: &impl Template) -> anyhow::Result<Response> {
        let document = Document { title, notice: self.notice, view: view.render()? };
        Ok(Response::new(status, "text/html", document.render()?))
    }
}

#[derive(Deserialize)]
struct Request {
    /// Empty for the whole message.
    #[serde(default)]
    name: String,
    window: Option<i64>,
}

impl Request {
    fn parse(route: Route, query: &str) -> Result<Self, Refusal> {
        let uri = format!("/?{query}").parse::<Uri>().ok();
        match uri.and_then(|uri| Query::<Self>::try_from_uri(&uri).ok()) {
            Some(Query(request)) if route == Route::Messages => {
                Ok(Self { name: String::new(), ..request })
            }
            Some(Query(request)) if route != Route::Word || !request.name.trim().is_empty() => {
                Ok(request)
            }
            _ => {
                let reason = "A link looks like word?name=remote&window=1593561600. The window \
                              is optional, and is its end in seconds since 1970.";
                Err(Refusal::new(400, "This link cannot be read", reason))
            }
        }
    }

    fn window(&self, history: &History) -> Option<usize> {
        self.window.map_or(Some(history.latest()), |key| history.position(key))
    }

    fn entry<'a>(&self, links: &Links<'a>) -> Result<Entry<'a>, Refusal> {
        let history = links.history;
        let name = || format::head(&for_terminal(&self.name), 100);
        let track = match self.name.as_str() {
            "" => history.track(None),
            typed => history.search(typed).map_or(&[][..], |word| history.track(Some(word))),
        };
        let Some(&last) = track.last() else {
            let reason = format!(
                "No window here has a result for “{}”. To watch it, add it to “words” in the \
                 config; that needs no new baseline.",
                name()
            );
            return Err(Refusal::new(404, "No such word", reason));
        };
        if self.window.is_none() {
            return Ok(last);
        }
        let at = self.window(history).ok_or_else(|| no_window(history, links.subject(last)))?;
        history.entry(last.word(), at).ok_or_else(|| {
            let reason = format!("“{}” was neither watched nor discovered then.", name());
            let refusal = Refusal::new(404, "Not tested in that window", reason);
            Refusal { instead: links.subject(last), ..refusal }
        })
    }
}

fn no_window(history: &History, instead: Href) -> Refusal {
    let oldest = format::period(&history.windows[0].window);
    let reason = format!("No window that is still kept ends at that time. The oldest is {oldest}.");
    Refusal { instead, ..Refusal::new(404, "No such window", reason) }
}
