//! Requests and replies with one environment.

use std::fmt::Debug;
use std::sync::Arc;

use kwik_mdp::Step;
use kwik_report::safe;
use kwik_runtime::child::{self, LineChild};
use kwik_runtime::{Error, ExternalError, Result, invalid};
use kwik_task::option_names::ENV_TIMEOUT;
use serde::de::DeserializeOwned;

use super::messages::{self, Stepped};

/// An environment in this process. It speaks the protocol of a child process, and is checked as one.
///
/// A job calls it only from the job's own thread, and makes its runs one after another. Each run
/// begins with `hello`.
pub trait Responder: Debug + Send + Sync {
    /// What messages call it.
    fn name(&self) -> String;

    /// The reply to one request: a line of JSON, or several where the protocol allows `more`.
    ///
    /// # Errors
    /// If the environment fails. The job returns that error in
    /// [`Error::External`].
    fn respond(&self, request: &str) -> Result<String, ExternalError>;

    /// The reply to `step`, for one that can be spared the text. `None` asks for [`Self::respond`].
    ///
    /// # Errors
    /// As for that.
    fn step(&self, _action: usize) -> Result<Option<Reply>, ExternalError> {
        Ok(None)
    }
}

/// What a [`Responder`] makes of a step.
#[derive(Debug)]
pub enum Reply<T = String> {
    /// The line of the protocol.
    Line(T),
    /// Its `next_state` is the `kwik_key` that an earlier line gave that state. Keys count from 0
    /// after `hello`.
    Step(Step),
}

pub(super) enum Channel {
    Child(Box<LineChild>),
    /// With the lines of its last reply that are still to be read.
    Hosted(Arc<dyn Responder>, std::vec::IntoIter<String>),
}

pub(super) struct Session {
    channel: Channel,
    role: String,
    unused: bool,
}

impl Session {
    pub(super) fn new(channel: Channel, role: String) -> Self {
        Self { channel, role, unused: false }
    }

    /// Whether nothing has been asked since `hello`.
    pub(super) fn is_unused(&self) -> bool {
        self.unused
    }

    pub(super) fn mark_unused(&mut self) {
        self.unused = true;
        if let Channel::Child(child) = &mut self.channel {
            child.forget_delays();
        }
    }

    /// Checks that the replies so far were in step with the requests.
    pub(super) fn settle(&mut self) -> Result<()> {
        match &mut self.channel {
            Channel::Child(child) => Ok(child.settle()?),
            Channel::Hosted(..) => Ok(()),
        }
    }

    /// As `settle`, at the very end.
    pub(super) fn finish(self) -> Result<()> {
        match self.channel {
            Channel::Child(child) => Ok(child.finish(messages::is_move)?),
            Channel::Hosted(..) => Ok(()),
        }
    }

    pub(super) fn ask<T: DeserializeOwned>(&mut self, request: &str) -> Result<T> {
        self.unused = false;
        match &mut self.channel {
            Channel::Child(child) => child.send(request).map_err(with_remedy)?,
            Channel::Hosted(responder, unread) => {
                let reply = responder.respond(request).map_err(Error::External)?;
                *unread = reply.lines().map(String::from).collect::<Vec<_>>().into_iter();
            }
        }
        self.receive()
    }

    /// The reply to `step`, unless it has to be asked for.
    #[inline]
    pub(super) fn step_directly(&mut self, action: usize) -> Result<Option<Reply<Stepped>>> {
        let Channel::Hosted(responder, unread) = &mut self.channel else { return Ok(None) };
        Ok(match responder.step(action).map_err(Error::External)? {
            Some(Reply::Step(step)) => Some(Reply::Step(step)),
            Some(Reply::Line(line)) => {
                *unread = vec![line].into_iter();
                Some(Reply::Line(self.receive()?))
            }
            None => None,
        })
    }

    pub(super) fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let line = match &mut self.channel {
            Channel::Child(child) => child.receive().map_err(with_remedy)?,
            Channel::Hosted(_, unread) => &unread.next().unwrap_or_default(),
        };
        messages::parse(line).map_err(|fault| match messages::is_move(line) {
            true => Error::Contradiction(format!(
                "{} sent the reply to another request (`{}`); it must print one line for each",
                self.role,
                safe(line)
            )),
            false => invalid!("{} {fault}", self.role),
        })
    }
}

fn with_remedy(error: child::Error) -> Error {
    match error {
        child::Error::Silent { .. } => invalid!("{error}; if it is only slow, raise {ENV_TIMEOUT}"),
        _ => error.into(),
    }
}
