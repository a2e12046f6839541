//! `play`: who may ask its server, and the replay that it leaves.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::cli::folder::Folder;

struct Game {
    child: Child,
    host: String,
    token: String,
}

impl Game {
    fn start(folder: &Folder) -> Self {
        let mut command = folder.command("play --set peers=6 --save game.json --for 2m");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut address = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut address).unwrap();
        let parts = Vec::from_iter(address.split('/').map(str::to_owned));
        assert!(parts[2].starts_with("127.0.0.1:") && parts[3].len() == 32, "{address}");
        Self { child, host: parts[2].clone(), token: parts[3].clone() }
    }

    /// The status and the body of the answer. `HOST` and `TOKEN` stand for the right ones.
    fn ask(&self, head: &str, body: &str) -> (u32, String) {
        let head = head.replace("HOST", &self.host).replace("TOKEN", &self.token);
        let head = head.replacen('|', " HTTP/1.1|", 1).replace('|', "\r\n");
        let (mut stream, mut answer) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn post(&self, path: &str, body: &str) -> u32 {
        self.ask(&format!("POST /TOKEN/{path}|Host: HOST|Origin: http://HOST"), body).0
    }

    #[cfg(unix)]
    fn wait_for(&self, pointer: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let sight: Value =
                serde_json::from_str(&self.ask("GET /TOKEN/sight|Host: HOST", "").1).unwrap();
            match sight.pointer(pointer).filter(|value| wanted(value)) {
                Some(value) => return value.clone(),
                None => std::thread::sleep(std::time::Duration::from_millis(20)),
            }
        }
    }

    /// Waits for its end, and gives the replay file, which must run to the same fingerprint.
    fn replay(mut self, folder: &Folder) -> Value {
        let mut report = String::new();
        self.child.stdout.take().unwrap().read_to_string(&mut report).unwrap();
        assert!(self.child.wait().unwrap().success(), "{report}");
        let again = folder.run("replay game.json");
        assert_eq!(again.stdout, report);
        assert!(!again.stderr.contains("warning"), "{}", again.stderr);
        serde_json::from_slice(&std::fs::read(folder.path("game.json")).unwrap()).unwrap()
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn only_the_pages_own_requests_are_served() {
    let folder = Folder::new();
    let game = Game::start(&folder);
    let long_header = format!("GET /TOKEN/|Host: HOST|Cookie: {}", "x".repeat(9000));
    for (status, head) in [
        (200, "GET /TOKEN/|Host: HOST"),
        (403, "GET /|Host: HOST"),
        (403, "GET //sight|Host: HOST"),
        (403, "GET /0123456789abcdef0123456789abcdef/|Host: HOST"),
        (403, "GET /TOKEN/|Host: other.invalid"),
        (403, "GET /TOKEN/|Accept: */*"),
        (403, "GET /TOKEN/sight|Host: HOST|Origin: http://other.invalid"),
        (403, "POST /TOKEN/quit|Host: HOST"),
        (403, "POST /TOKEN/quit|Host: HOST|Origin: null"),
        (404, "GET /TOKEN/quit|Host: HOST"),
        (404, "GET /TOKEN/../Cargo.toml|Host: HOST"),
        (400, "GET /TOKEN/|Host: HOST|Host: HOST"),
        (431, &long_header),
    ] {
        assert_eq!(game.ask(head, "").0, status, "{head}");
    }
    assert_eq!(game.post("actions", &" ".repeat(5000)), 413);
    for actions in ["", r#"["fly"]"#, r#"[{"crash":6}]"#, r#"[{"press":25}]"#, r#"[{"cut":[1,1]}]"#]
    {
        assert_eq!(game.post("actions", actions), 400, "{actions}");
    }
    assert_eq!(game.post("quit", ""), 200);
    assert_eq!(game.replay(&folder)["scenario"]["networld"]["inputs"], Value::Array(Vec::new()));
}

#[test]
#[cfg(unix)]
fn a_game_that_ctrl_c_ends_replays_to_the_same_fingerprint() {
    let folder = Folder::new();
    let game = Game::start(&folder);
    let to = game.wait_for("/game/player/place/scene/doors/0/link/to", Value::is_number);
    let actions = format!(r#"[{{"move":[9,9,9]}},{{"press":3}},{{"propose":1}},{{"go":{to}}}]"#);
    assert_eq!(game.post("actions", &actions), 200);
    game.wait_for("/game/player/place/in", |place| place == "corridor");
    assert_eq!(game.post("actions", r#"["arrive",{"cut":[4,5]},{"crash":5}]"#), 200);
    game.wait_for("/down/0", |peer| peer == 5);
    assert_eq!(game.post("actions", r#"[{"repair":4},{"restart":5}]"#), 200);
    game.wait_for("/down", |down| down[0].is_null());
    let pid = game.child.id().to_string();
    assert!(std::process::Command::new("kill").args(["-INT", &pid]).status().unwrap().success());
    let replay = game.replay(&folder);
    assert_eq!(replay["scenario"]["networld"]["inputs"].as_array().unwrap().len(), 9);
}

#[test]
#[cfg(unix)]
fn a_game_is_saved_when_its_terminal_closes_or_it_is_terminated() {
    for signal in ["-HUP", "-TERM"] {
        let folder = Folder::new();
        let game = Game::start(&folder);
        let kill = format!("kill {signal} {}", game.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(game.replay(&folder)["scenario"]["kind"], "networld");
    }
}

#[test]
fn bad_input_is_refused_before_the_game() {
    let folder = Folder::new();
    for (arguments, cause) in [
        ("play lookup", "only a scenario of `networld`"),
        ("play --save no/such/folder.json", "folder.json"),
        ("play --set networld.person=16", "networld.person"),
        ("run networld --set networld.inputs=[{at=1s,do=arrive}]", "needs a `person`"),
        ("run networld --set networld={person=3,inputs=[{at=1s,do={go=99}}]}", "inputs[0].do.go"),
        ("run networld --set networld={person=3,inputs=[{at=1h,do=arrive}]}", "inputs[0].at"),
        ("run networld --set networld={substrate=ring,degree=3}", "must be even"),
        ("run networld --set networld.probe=0s", "networld.probe"),
        ("run networld --set networld.devices=[fone]", "phone"),
    ] {
        let ran = folder.run(arguments);
        assert!(ran.status == Some(2) && ran.stderr.contains(cause), "{arguments}: {}", ran.stderr);
    }
}
