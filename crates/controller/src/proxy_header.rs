//! Skips a PROXY protocol header. An AWS NLB that sends one with traffic also sends one with its
//! health checks, whichever port they go to.

use std::io;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::timeout;

const SIGNATURE: [u8; 12] = *b"\r\n\r\n\0\r\nQUIT\n";
const DEADLINE: Duration = Duration::from_secs(5);

/// Reads past a header of version 2, if there is one. The address in it is never believed.
pub async fn skip(mut stream: TcpStream) -> io::Result<TcpStream> {
    let read = async move {
        let mut first = [0];
        stream.peek(&mut first).await?;
        if !SIGNATURE.starts_with(&first) {
            return Ok(stream);
        }
        let mut head = [0; 16];
        stream.read_exact(&mut head).await?;
        let [signature @ .., _command, _family, high, low] = head;
        if signature != SIGNATURE {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut rest = (&mut stream).take(u16::from_be_bytes([high, low]).into());
        tokio::io::copy(&mut rest, &mut tokio::io::sink()).await?;
        Ok(stream)
    };
    timeout(DEADLINE, read).await?
}
