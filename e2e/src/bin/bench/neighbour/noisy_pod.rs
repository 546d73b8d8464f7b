//! The noisy tenant's application. It never answers `/hang`, never ends `/download`, and answers any
//! other path with the status in its query.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};

pub const PORT: u16 = 8081;

/// It serves until the runtime ends.
pub fn start() {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind((crate::fleet::pods(0)[0], PORT).into()).unwrap();
    let listener = socket.listen(4096).unwrap();
    tokio::spawn(async move {
        loop {
            let (stream, _) = listener.accept().await.expect("the noisy pod cannot accept");
            tokio::spawn(serve(stream));
        }
    });
}

async fn serve(stream: TcpStream) -> io::Result<()> {
    static FILLING: [u8; 16 << 10] = [b'x'; 16 << 10];
    let mut stream = BufReader::with_capacity(1024, stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        match head.split(' ').nth(1).unwrap_or_default() {
            target if target.starts_with("/hang") => {}
            "/download" => {
                stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99999999999\r\n\r\n").await?;
                loop {
                    stream.write_all(&FILLING).await?;
                }
            }
            target => {
                let status = target.split_once('?').map_or("200", |(_, status)| status);
                let answer = format!("HTTP/1.1 {status} Any\r\ncontent-length: 0\r\n\r\n");
                stream.write_all(answer.as_bytes()).await?;
            }
        }
    }
}
