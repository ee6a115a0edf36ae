#![doc = include_str!("../README.md")]

mod agent;
mod audit;
mod certificate;
mod certify;
mod evaluate;
mod export;
mod policy;
mod run;
mod schedule;
mod solve;

pub use agent::{Agent, AgentResult, Observation};
pub use certificate::CertificateOptions;
pub use certify::{CertifyOptions, CertifyResult, Choose, certify};
pub use evaluate::explain as explain_evaluation;
pub use evaluate::{
    Chooser, EvaluateOptions, EvaluateResult, Evidence, Player, evaluate, evaluate_assignment,
    evaluate_with,
};
pub use export::{ExportOptions, ExportResult, export};
pub use kwik_declare::StructureOptions;
pub use kwik_env::{BRIDGE, Env, EnvOptions, Reply, Responder};
pub use kwik_logs::{Actions, LogOptions};
pub use kwik_mdp::{Bounds, Discount, Step};
pub use kwik_rmax::{Certificate, Delta, Epsilon};
pub use kwik_runtime::workers::Executor;
pub use kwik_task::{Bins, Cuts, LabelList, Labels, ObjectiveOptions, SparseTable, Task, label_of};
pub use policy::Policy;
pub use run::{AgentKind, RunOptions, RunOutputs, RunResult, run};
pub use run::{
    Assignment, Start, load_source, play, run_from, same, save_steps, share_among_workers,
    worker_seed,
};
pub use solve::{SolveOptions, SolveResult, solve};
