//! The sandbox's only DNS server.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, UdpSocket};
use std::sync::{LazyLock, Mutex};
use std::thread::ThreadId;

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::{RData, Record};

/// `None` makes the server fail for that name.
static ZONE: LazyLock<Mutex<HashMap<String, Option<Vec<IpAddr>>>>> = LazyLock::new(|| {
    let socket = UdpSocket::bind("127.0.0.1:53").unwrap();
    std::thread::spawn(move || serve(&socket));
    Mutex::default()
});

static QUERIES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The test that published each name.
static OWNERS: Mutex<BTreeMap<String, ThreadId>> = Mutex::new(BTreeMap::new());

/// Panics if another test has published the name, since one would reach the other's pods.
pub fn publish(name: &str, addresses: &[IpAddr]) {
    let test = std::thread::current().id();
    let owner = *OWNERS.lock().unwrap().entry(name.to_owned()).or_insert(test);
    assert_eq!(owner, test, "another test has published {name}");
    ZONE.lock().unwrap().insert(format!("{name}."), Some(addresses.to_vec()));
}

pub fn fail(name: &str) {
    ZONE.lock().unwrap().insert(format!("{name}."), None);
}

pub fn queries(name: &str) -> usize {
    QUERIES.lock().unwrap().iter().filter(|asked| asked.trim_end_matches('.') == name).count()
}

fn serve(socket: &UdpSocket) {
    let mut buffer = [0; 1500];
    while let Ok((length, client)) = socket.recv_from(&mut buffer) {
        let mut message = Message::from_vec(&buffer[..length]).unwrap().into_response();
        let query = message.queries[0].clone();
        let name = query.name().to_ascii().to_lowercase();
        match ZONE.lock().unwrap().get(&name) {
            Some(Some(addresses)) => {
                let data = addresses
                    .iter()
                    .map(|ip| RData::from(*ip))
                    .filter(|data| data.record_type() == query.query_type());
                message.add_answers(
                    data.map(|data| Record::from_rdata(query.name().clone(), 1, data)),
                );
            }
            Some(None) => message.metadata.response_code = ResponseCode::ServFail,
            None => message.metadata.response_code = ResponseCode::NXDomain,
        }
        QUERIES.lock().unwrap().push(name);
        socket.send_to(&message.to_vec().unwrap(), client).unwrap();
    }
}
