//! Requests and replies over one child's pipes.

use anyhow::{anyhow, bail};
use serde::de::DeserializeOwned;

use super::messages;
use crate::child::{self, LineChild};

pub(super) struct Session {
    child: LineChild,
    role: String,
    unused: bool,
}

impl Session {
    pub(super) fn new(child: LineChild, role: String) -> Self {
        Self { child, role, unused: false }
    }

    /// Whether nothing has been asked since `hello`.
    pub(super) fn is_unused(&self) -> bool {
        self.unused
    }

    pub(super) fn mark_unused(&mut self) {
        self.unused = true;
    }

    pub(super) fn ask<T: DeserializeOwned>(&mut self, request: &str) -> anyhow::Result<T> {
        self.unused = false;
        self.child.send(request).map_err(with_remedy)?;
        self.receive()
    }

    pub(super) fn receive<T: DeserializeOwned>(&mut self) -> anyhow::Result<T> {
        match messages::parse(self.child.receive().map_err(with_remedy)?) {
            Ok(reply) => Ok(reply),
            Err(fault) => bail!("{} {fault}", self.role),
        }
    }
}

fn with_remedy(error: child::Error) -> anyhow::Error {
    match error {
        child::Error::Silent { .. } => anyhow!("{error}; if it is only slow, raise --env-timeout"),
        _ => error.into(),
    }
}
