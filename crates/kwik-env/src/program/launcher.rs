//! Starts a program and asks what it is.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use kwik_report::safe;
use kwik_runtime::child::{self, LineChild};
use kwik_runtime::{Context, Error, Located, Result, invalid};
use kwik_task::option_names::PYTHON;
use serde_json::{Value, json};

use super::bridge::{BRIDGE, LOADER};
use super::declaration::{Declaration, Hello, PROTOCOL};
use super::session::{Channel, Responder, Session};
use crate::options::EnvOptions;

pub(crate) enum ProgramKind {
    Gym { id: String, python: OsString },
    Exec { command: String },
    Hosted(Arc<dyn Responder>),
}

pub(crate) struct Launcher {
    pub(crate) kind: ProgramKind,
    pub(crate) args: BTreeMap<String, Value>,
    pub(crate) options: EnvOptions,
    pub(crate) timeout: Option<Duration>,
    /// For how many steps an agent keeps the value of each state.
    pub(crate) horizon: usize,
    pub(crate) context: Context,
}

impl Launcher {
    /// ENV as the user gave it.
    pub(super) fn name(&self) -> String {
        match &self.kind {
            ProgramKind::Gym { id, .. } => format!("gym:{id}"),
            ProgramKind::Exec { command } => format!("exec:{command}"),
            ProgramKind::Hosted(responder) => responder.name(),
        }
    }

    pub(super) fn spawn(&self) -> Result<Session> {
        let role = format!("`{}`", safe(&self.name()));
        let command = match &self.kind {
            ProgramKind::Hosted(responder) => {
                let channel = Channel::Hosted(responder.clone(), Default::default());
                return Ok(Session::new(channel, role));
            }
            ProgramKind::Exec { command } => child::shell(command),
            ProgramKind::Gym { id, python } => {
                let mut command = Command::new(python);
                command.args(["-c", LOADER, id]);
                command
            }
        };
        let child = LineChild::spawn(&role, command, self.timeout, &self.context);
        let child = child.map_err(|error| self.with_remedy(error.into()))?;
        let mut session = Session::new(Channel::Child(child.into()), role);
        if matches!(self.kind, ProgramKind::Gym { .. }) {
            let loaded = session.ask::<Value>(&json!(BRIDGE).to_string());
            loaded.map_err(|error| self.with_remedy(error))?;
        }
        Ok(session)
    }

    pub(super) fn greet(&self, session: &mut Session) -> Result<Declaration> {
        let mut request = json!({"op": "hello", "protocol": PROTOCOL, "args": self.args});
        let EnvOptions { bins, cuts, action_bins, needs_list, .. } = &self.options;
        if let Some(cuts) = cuts {
            request["cuts"] = json!(cuts);
        } else if let Some(bins) = bins {
            request["bins"] = json!(bins);
        }
        if let Some(bins) = action_bins {
            request["action_bins"] = json!(bins);
        }
        if *needs_list {
            request["needs_list"] = true.into();
        }
        let first = session.ask(&request.to_string()).map_err(|error| self.with_remedy(error))?;
        let place = format!("`{}` declared itself wrongly", safe(&self.name()));
        let mut hello = Hello::new(first).at(&place)?;
        while hello.has_more() {
            hello.extend(session.receive()?).at(&place)?;
            self.context.check_memory("the environment's declaration", hello.memory())?;
        }
        // An agent begins with at least one state.
        let first = hello.is_unlisted().then(|| session.ask(r#"{"op":"reset","seed":0}"#));
        let first = first.transpose()?;
        session.mark_unused();
        hello.finish(first).at(&place)
    }

    /// A bridge that cannot even answer was probably not run by a suitable Python.
    fn with_remedy(&self, error: Error) -> Error {
        let Error::External(cause) = &error else { return error };
        match (&self.kind, cause.downcast_ref()) {
            (
                ProgramKind::Gym { .. },
                Some(child::Error::Start { .. } | child::Error::Exited { .. }),
            ) => {
                invalid!(
                    "{error}; gym: needs Python 3.10 or later with Gymnasium: install them, or name \
                     such a Python with {}",
                    PYTHON.set_to("PATH")
                )
            }
            _ => error,
        }
    }
}
