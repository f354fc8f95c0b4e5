//! `assayist serve`: the grader behind the Python package, which is its only client.
//!
//! Standard input is a socket. For each call that runs beside others, the client sends another socket over it. On that
//! one, a request is a line of JSON, and so is its reply. The server ends with its client.

mod recent;
mod requests;

use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use assayist_core::{Compat, Halt};
use assayist_sandbox::{receive_file, wait_readable};
use serde_json::json;

use self::requests::Server;
use super::Exit;
use super::grade::{Limits, compat};

/// How soon a client's death is noticed, if a fork of it keeps its socket open.
const GLANCE: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// The client's process id
    #[arg(long)]
    client: u32,
    #[arg(long, value_parser = compat())]
    compat: Option<Compat>,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(args: Args) -> Result<Exit> {
    let server = Arc::new(Server::new(args.limits.options(args.compat).examiner(&Default::default())?));
    let stdin = std::io::stdin();
    while parent_id() == args.client {
        if !wait_readable(stdin.as_fd(), GLANCE)? {
            continue;
        }
        let Some(socket) = receive_file(stdin.as_fd()).context("only the Python package can use this")? else { break };
        let server = Arc::clone(&server);
        std::thread::Builder::new().stack_size(8 << 20).spawn(move || converse(&server, &socket.into()))?;
    }
    // Each sandbox ends with this process, and nobody waits for the work in flight.
    assayist_io::abandon_temporaries();
    Ok(Exit::Done)
}

fn converse(server: &Server, mut socket: &UnixStream) -> std::io::Result<()> {
    // A client sends nothing while it waits, so anything to read is the end of its call.
    let is_abandoned = move || wait_readable(socket, Duration::ZERO).unwrap_or(true);
    for request in BufReader::new(socket).lines() {
        let mut reply = server.answer(&request?, &is_abandoned).unwrap_or_else(|error| {
            let kind = if error.chain().any(|cause| cause.is::<Halt>()) { "harness_error" } else { "input_error" };
            json!({kind: format!("{error:#}")}).to_string()
        });
        reply.push('\n');
        socket.write_all(reply.as_bytes())?;
    }
    Ok(())
}
