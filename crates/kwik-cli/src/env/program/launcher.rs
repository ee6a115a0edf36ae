//! Starts a program and asks what it is.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, anyhow};
use serde_json::{Value, json};

use super::declaration::{Declaration, Hello, PROTOCOL};
use super::session::Session;
use crate::child::{self, LineChild};
use crate::print;

const BRIDGE: &str = include_str!("bridge.py");

pub(in crate::env) enum Kind {
    Gym { id: String, python: OsString },
    Exec { command: String },
}

pub(in crate::env) struct Launcher {
    pub(in crate::env) kind: Kind,
    pub(in crate::env) args: BTreeMap<String, Value>,
    pub(in crate::env) timeout: Option<Duration>,
}

impl Launcher {
    /// ENV as the user gave it.
    pub(super) fn name(&self) -> String {
        match &self.kind {
            Kind::Gym { id, .. } => format!("gym:{id}"),
            Kind::Exec { command } => format!("exec:{command}"),
        }
    }

    pub(super) fn spawn(&self) -> anyhow::Result<Session> {
        let command = match &self.kind {
            Kind::Exec { command } => child::shell(command),
            Kind::Gym { id, python } => {
                let mut command = Command::new(python);
                command.args(["-c", BRIDGE, id]);
                command
            }
        };
        let role = format!("`{}`", print::safe(&self.name()));
        match LineChild::spawn(&role, command, self.timeout) {
            Ok(child) => Ok(Session::new(child, role)),
            Err(error) => Err(self.with_remedy(error.into())),
        }
    }

    pub(super) fn greet(&self, session: &mut Session) -> anyhow::Result<Declaration> {
        let request = json!({"op": "hello", "protocol": PROTOCOL, "args": self.args});
        let first = session.ask(&request.to_string()).map_err(|error| self.with_remedy(error))?;
        let context = || format!("`{}` declared itself wrongly", print::safe(&self.name()));
        let mut hello = Hello::new(first).with_context(context)?;
        while hello.has_more() {
            hello.extend(session.receive()?).with_context(context)?;
        }
        session.mark_unused();
        hello.finish().with_context(context)
    }

    /// A bridge that cannot even answer was probably not run by a suitable Python.
    fn with_remedy(&self, error: anyhow::Error) -> anyhow::Error {
        match (&self.kind, error.downcast_ref()) {
            (Kind::Gym { .. }, Some(child::Error::Start { .. } | child::Error::Exited { .. })) => {
                anyhow!(
                    "{error:#}; gym: needs Python 3.10 or later with Gymnasium: install them, or name \
                 such a Python with --python PATH"
                )
            }
            _ => error,
        }
    }
}
