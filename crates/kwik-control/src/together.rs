//! The copies of a vector environment, each with work of its own.
//!
//! Work is a loop that steps one environment, so each copy's runs on a thread. The job's own thread
//! gathers a request from each, and steps all copies at once.

use std::sync::mpsc::{Receiver, Sender, channel};

use kwik_env::Instance;
use kwik_kernel::{Environment, Episode, Step};
use kwik_mdp::Copies;
use kwik_runtime::workers::on_threads;
use kwik_runtime::{Context, Error, Result, invalid};
use kwik_task::View;

use crate::observed::{Lane, Observed, Work};

#[derive(Clone, Copy, PartialEq)]
enum Request {
    Reset,
    Step(usize),
}

/// With the step that led there, unless it is a start.
type Reply = (View, Option<Step>);

/// One copy, as its work sees it.
struct Remote {
    requests: Sender<Request>,
    replies: Receiver<Reply>,
    view: View,
}

impl Remote {
    fn ask(&mut self, request: Request) -> Result<Option<Step>> {
        let reply = self.requests.send(request).ok().and_then(|()| self.replies.recv().ok());
        let (view, step) = reply.ok_or_else(|| invalid!("the environment has failed"))?;
        self.view = view;
        Ok(step)
    }
}

impl Environment for Remote {
    type Error = Error;

    fn reset(&mut self) -> Result<()> {
        self.ask(Request::Reset).map(drop)
    }

    fn step(&mut self, action: usize) -> Result<Step> {
        self.ask(Request::Step(action))?.ok_or_else(|| invalid!("a copy took no step"))
    }

    fn observation(&self) -> &[f64] {
        &self.view.numbers
    }

    fn action_mask(&self) -> Option<&[bool]> {
        self.view.mask()
    }
}

/// Plays one of `parts` in each copy, and leaves its episodes in `played`, even after a failure.
pub(crate) fn play(
    env: &mut Observed<'_>,
    parts: &[Work],
    played: &mut [Vec<Episode>],
    context: &Context,
) -> Result<()> {
    let link = |_| {
        let ((requests, asked), (answer, replies)) = (channel(), channel());
        (Remote { requests, replies, view: View::default() }, (asked, answer))
    };
    let (remotes, links): (Vec<_>, Vec<_>) = parts.iter().map(link).unzip();
    let jobs = parts.iter().zip(remotes).zip(played);
    std::thread::scope(|scope| {
        let workers = scope.spawn(|| {
            on_threads(jobs, |((work, mut remote), episodes)| {
                work.play(&mut remote, episodes, &|| context.should_stop())
            })
        });
        let served = serve(env, links, context);
        let worked = workers.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        served.and(worked.map(drop))
    })
}

fn serve(
    env: &mut Observed<'_>,
    links: Vec<(Receiver<Request>, Sender<Reply>)>,
    context: &Context,
) -> Result<()> {
    let Instance::Program(live) = &mut env.instance else {
        return Err(invalid!("a table has no copies"));
    };
    let mut lanes = vec![env.lane.clone(); links.len()];
    // `None` once a copy's work is done.
    let mut requests: Vec<_> = links.iter().map(|link| link.0.recv().ok()).collect();
    let answer = |copy: usize, reply| links[copy].1.send(reply).ok().and(links[copy].0.recv().ok());
    while requests.iter().any(Option::is_some) {
        // In Python only this thread can hear Ctrl-C. The others then stop by themselves.
        context.should_stop();
        if requests.contains(&Some(Request::Reset)) {
            // Some environments can reset only all their copies at once, so the idle ones go along.
            let is_free = |&copy: &usize| !matches!(requests[copy], Some(Request::Step(_)));
            let free: Vec<_> = (0..links.len()).filter(is_free).collect();
            live.reset_copies(&free)?;
            for copy in free {
                if let Some(state) = live.state_of(copy).filter(|_| requests[copy].is_some()) {
                    lanes[copy].begin(state, live.labels(), live.mask_of(copy))?;
                    requests[copy] = answer(copy, (lanes[copy].view.clone(), None));
                }
            }
        }
        let action = |(request, lane): (&Option<Request>, &Lane<'_>)| match request {
            Some(Request::Step(action)) => lane.view.own_action(*action).map(Some),
            _ => Ok(None),
        };
        let actions = requests.iter().zip(&lanes).map(action).collect::<Result<Vec<_>>>()?;
        for (copy, step) in live.step_copies(&actions)?.into_iter().enumerate() {
            if actions[copy].is_some() {
                let arrive = |step| lanes[copy].arrive(step, live.labels(), live.mask_of(copy));
                let step = step.map(arrive).transpose()?;
                requests[copy] = answer(copy, (lanes[copy].view.clone(), step));
            }
        }
    }
    Ok(())
}
