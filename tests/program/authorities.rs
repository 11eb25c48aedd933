//! Whom the TLS clients trust when no `ca_file` is set.

use std::{
    fs,
    io::{self, Write},
    net::TcpListener,
    process::Command,
    sync::mpsc::{self, Receiver},
    thread,
};

use native_tls::{Identity, TlsAcceptor};

use crate::support::{
    Desk, PATIENCE, assert_says,
    daemon::Daemon,
    kafka::{SHARED_PORT, Topic},
};

/// In every system's bundle.
const PUBLIC_AUTHORITY: &str = "/C=US/O=Internet Security Research Group/CN=ISRG Root X2";
/// `{"alg":"none"}` and `{"sub":"lexdrift","iat":1600000000,"exp":4102444800}`, unsigned.
const TOKEN: &str = r#"{"access_token": "eyJhbGciOiJub25lIn0.eyJzdWIiOiJsZXhkcmlmdCIsImlhdCI6MTYwMDAwMDAwMCwiZXhwIjo0MTAyNDQ0ODAwfQ."}"#;

/// A TLS server that answers anything with a token. Its certificate is from `ca.pem`.
struct StandIn {
    address: String,
    failed_handshakes: Receiver<String>,
}

impl StandIn {
    fn start(desk: &Desk, authority: &str) -> Self {
        // Names are encoded as the public authority's is, for clients that compare their bytes.
        desk.write("openssl.cnf", "[req]\nstring_mask = nombstr\n");
        let make = |subject: &str, more: &str| {
            let common =
                "req -config openssl.cnf -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-384 -noenc";
            let mut openssl = Command::new("openssl");
            openssl.args(common.split(' ')).args(more.split(' ')).args(["-subj", subject]);
            let output = openssl.current_dir(desk.path(".")).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        };
        make(authority, "-keyout ca.key -out ca.pem -addext basicConstraints=critical,CA:TRUE");
        make(
            "/CN=stand-in",
            "-keyout own.key -out own.pem -CA ca.pem -CAkey ca.key -addext \
             subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -addext \
             authorityKeyIdentifier=none",
        );
        let [own, key] = ["own.pem", "own.key"].map(|name| fs::read(desk.path(name)).unwrap());
        let acceptor = TlsAcceptor::new(Identity::from_pkcs8(&own, &key).unwrap()).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (failures, failed_handshakes) = mpsc::channel();
        thread::spawn(move || {
            let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n", TOKEN.len());
            let answer = format!("{head}content-type: application/json\r\n\r\n{TOKEN}");
            for stream in listener.incoming() {
                match acceptor.accept(stream.unwrap()) {
                    Ok(mut stream) => {
                        _ = stream.write_all(answer.as_bytes());
                        _ = io::copy(&mut stream, &mut io::sink());
                    }
                    Err(error) => _ = failures.send(error.to_string()),
                }
            }
        });
        Self { address, failed_handshakes }
    }

    /// Settings that make it the identity provider.
    fn gives_tokens(&self, desk: &Desk, more: &str) -> String {
        desk.write("secret", "test-password");
        let client = "client_id: lexdrift, client_secret_file: secret";
        let oidc = format!("token_url: 'https://{}', {client}, {more}", self.address);
        let sasl = format!("sasl: {{mechanism: OAUTHBEARER, oidc: {{{oidc}}}}}");
        format!(
            "source: {{kafka: {{brokers: '127.0.0.1:{}', tls: false, {sasl}}}}}",
            SHARED_PORT + 5
        )
    }
}

fn without_variables(desk: &Desk, line: &str) -> Command {
    let mut command = desk.command(line);
    command.env_remove("SSL_CERT_FILE").env_remove("SSL_CERT_DIR").env("no_proxy", "127.0.0.1");
    command
}

/// A test cannot add to the system's authorities, so its own takes the name of one. A client that
/// has them finds the signature wrong: "decrypt error". One that has none says "unknown ca".
#[test]
#[ignore = "needs Kafka"]
fn every_client_checks_against_the_systems_authorities_and_refuses_a_namesake() {
    let (desk, topic) = (Desk::with_baseline(), Topic::absent(SHARED_PORT));
    let [provider, broker, registry] = [(); 3].map(|()| StandIn::start(&desk, PUBLIC_AUTHORITY));
    let as_broker = format!("source: {{kafka: {{brokers: '{}', tls: true}}}}", broker.address);
    let as_registry =
        format!("source: {{format: avro, registry: {{url: 'https://{}'}}}}", registry.address);
    let refusal = |settings: &str| {
        desk.configure(&topic, settings);
        let output = without_variables(&desk, "check").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    for (settings, stand_in) in [(as_broker, broker), (as_registry, registry)] {
        assert_says(&refusal(&settings), &["certificate", "ca_file"]);
        let alert = stand_in.failed_handshakes.recv_timeout(PATIENCE).unwrap();
        assert!(alert.contains("decrypt error"), "{settings}: {alert}");
    }
    // curl sends no alert, but tells the cause.
    let refused = refusal(&provider.gives_tokens(&desk, ""));
    assert_says(&refused, &["identity provider", "certificate signature failure"]);
}

#[test]
#[ignore = "needs Kafka"]
fn an_identity_provider_is_trusted_through_ca_file_or_ssl_cert_file() {
    let (desk, topic) = (Desk::with_baseline(), Topic::create(1));
    let provider = StandIn::start(&desk, "/CN=private");
    for (key, variable) in [("ca_file: ca.pem", None), ("", Some(("SSL_CERT_FILE", "ca.pem")))] {
        desk.configure(&topic, &provider.gives_tokens(&desk, key));
        let mut command = without_variables(&desk, "run");
        command.envs(variable);
        Daemon::spawn(command).await_metric("kafka_up", 1.0);
    }
}
