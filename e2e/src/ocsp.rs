//! An authority with OpenSSL's OCSP responder, and OpenSSL's client to look at staples.

use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::process::Stdio;

use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::certificates::Pair;
use crate::command::run;
use crate::{eventually, free_ports};

const NEW_KEY: &str = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";

pub struct OcspAuthority {
    folder: TempDir,
    /// The responder that its certificates name.
    pub address: SocketAddr,
    /// The serial number of each certificate, and whether it is revoked.
    issued: Vec<(u32, bool)>,
}

/// What a client gets with a certificate.
#[derive(Debug, PartialEq, Eq)]
pub struct Staple {
    pub serial: u32,
    /// `good` or `revoked`.
    pub status: String,
    pub next_update: String,
}

impl OcspAuthority {
    pub async fn new(ip: IpAddr) -> Self {
        Self::with_key_usage(ip, "keyCertSign").await
    }

    pub async fn with_key_usage(ip: IpAddr, usage: &str) -> Self {
        let (folder, address) = (TempDir::new().unwrap(), SocketAddr::new(ip, free_ports(1)));
        let authority = Self { folder, address, issued: Vec::new() };
        authority
            .openssl(&format!(
                "{NEW_KEY} -subj /CN=Authority -addext keyUsage={usage} -keyout ca.key -out ca.crt"
            ))
            .await;
        // Public authorities often sign responses with a delegate's RSA key.
        let delegate = "req -x509 -nodes -newkey rsa:2048 -subj /CN=Responder -CA ca.crt -CAkey ca.key \
             -addext extendedKeyUsage=OCSPSigning -keyout responder.key -out responder.crt";
        authority.openssl(delegate).await;
        authority
    }

    /// Returns the certificate with its issuer's, and its serial number.
    pub async fn issue(&mut self, host: &str) -> (Pair, u32) {
        // The highest bit of the first byte is set, which takes a leading zero in DER.
        let (serial, address) = (0x8000 + self.issued.len() as u32, self.address);
        self.openssl(&format!(
            "{NEW_KEY} -subj /CN={host} -CA ca.crt -CAkey ca.key -set_serial {serial} \
             -addext subjectAltName=DNS:{host} -addext basicConstraints=CA:FALSE \
             -addext authorityInfoAccess=OCSP;URI:http://{address}/ -keyout leaf.key -out leaf.crt"
        ))
        .await;
        self.issued.push((serial, false));
        let read = |name| fs::read_to_string(self.folder.path().join(name)).unwrap();
        (Pair { chain: read("leaf.crt") + &read("ca.crt"), key: read("leaf.key") }, serial)
    }

    pub fn revoke(&mut self, serial: u32) {
        self.issued.iter_mut().for_each(|it| it.1 |= it.0 == serial);
    }

    /// Starts a responder that knows what has been issued and revoked so far. It ends when dropped.
    pub fn respond(&self, valid_minutes: u32) -> Child {
        let row = |&(serial, is_revoked): &(u32, bool)| {
            let (state, since) = if is_revoked { ("R", "200101000000Z") } else { ("V", "") };
            format!("{state}\t491231000000Z\t{since}\t{serial:X}\tunknown\t/CN={serial}\n")
        };
        let index = String::from_iter(self.issued.iter().map(row));
        fs::write(self.folder.path().join("index"), index).unwrap();
        let mut command = self.command(&format!(
            "ocsp -index index -CA ca.crt -rsigner responder.crt -rkey responder.key -ignore_err \
             -nmin {valid_minutes} -port {}",
            self.address.port()
        ));
        command.stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap()
    }

    /// Whether curl, which checks a staple's signature and demands one, accepts the server.
    pub async fn satisfies_curl(&self, port: u16, host: &str) -> bool {
        let mut curl = Command::new("curl");
        curl.args(["--noproxy", "*", "--cert-status", "--cacert", "ca.crt", "--resolve"]);
        curl.args([format!("{host}:{port}:127.0.0.1"), format!("https://{host}:{port}/")]);
        run(curl.current_dir(&self.folder), "").await.code == 0
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new("openssl");
        command.args(arguments.split_whitespace()).current_dir(&self.folder);
        command
    }

    async fn openssl(&self, arguments: &str) {
        run(&mut self.command(arguments), "").await.says(0, &[]);
    }
}

pub async fn staple(port: u16, host: &str) -> Option<Staple> {
    let mut client = Command::new("openssl");
    client.args(["s_client", "-status", "-servername", host, "-connect"]);
    let text = run(client.arg(format!("127.0.0.1:{port}")), "").await.out;
    let field = |name| text.lines().find_map(|line| line.trim().strip_prefix(name));
    Some(Staple {
        serial: u32::from_str_radix(field("Serial Number: ")?, 16).ok()?,
        status: field("Cert Status: ")?.to_owned(),
        next_update: field("Next Update: ")?.to_owned(),
    })
}

/// Waits for a staple that gives the certificate of this serial number this status.
pub async fn until_stapled(port: u16, host: &str, serial: u32, status: &str) -> Staple {
    eventually(&format!("{host} has a staple that says {status}"), async || {
        match staple(port, host).await {
            Some(staple) if staple.serial == serial && staple.status == status => Ok(staple),
            other => Err(format!("{other:?}")),
        }
    })
    .await
}
