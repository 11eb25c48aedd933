//! A stand-in for a web service.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    thread,
};

use serde_json::Value;

pub struct Request {
    pub path: String,
    pub query: String,
    pub authorization: Option<String>,
}

/// Serves HTTP on loopback until the tests end, and returns its URL.
pub fn serve(answer: impl Fn(Request) -> (u16, String) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let lines = stream.by_ref().lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let header = |name: &str| {
                let mut headers = head.iter().filter_map(|line| line.split_once(": "));
                headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, v)| v.to_owned())
            };
            let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else {
                continue;
            };
            let (path, query) = target.split_once('?').unwrap_or((target, ""));
            let length = header("content-length").map_or(0, |length| length.parse().unwrap());
            stream.read_exact(&mut vec![0; length]).unwrap();
            let (status, body) = answer(Request {
                path: path.to_owned(),
                query: query.to_owned(),
                authorization: header("authorization"),
            });
            let response = format!(
                "HTTP/1.1 {status} -\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\
                 connection: close\r\n\r\n{body}",
                body.len()
            );
            // The client may have given up.
            let _ = stream.get_mut().write_all(response.as_bytes());
        }
    });
    url
}

/// What a Schema Registry with the fixtures' schemas answers.
pub fn registry_answer(path: &str) -> (u16, String) {
    let answers: Value = serde_json::from_str(include_str!("fixtures/registry.json")).unwrap();
    match answers.get(path) {
        Some(answer) => (200, answer.to_string()),
        None => (404, r#"{"error_code": 40403, "message": "Schema not found"}"#.into()),
    }
}
