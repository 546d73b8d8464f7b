//! Runs a command as on a kernel without IPv6, where even opening such a socket fails.

use std::os::unix::process::CommandExt;
use std::process::Command;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let is_ipv6 =
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, libc::AF_INET6 as u64)?;
    let rules = [(libc::SYS_socket, vec![SeccompRule::new(vec![is_ipv6])?])];
    let refusal = SeccompAction::Errno(libc::EAFNOSUPPORT as u32);
    let filter = SeccompFilter::new(
        rules.into(),
        SeccompAction::Allow,
        refusal,
        std::env::consts::ARCH.try_into()?,
    )?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?;
    let mut words = std::env::args_os().skip(1);
    Err(Command::new(words.next().ok_or("usage: without-ipv6 COMMAND...")?)
        .args(words)
        .exec()
        .into())
}
