//! The Python package `kwik_bridge`, as one program that needs no files.

macro_rules! module {
    ($name:literal, $file:literal) => {
        concat!("load('", $name, "', r'''", include_str!($file), "''')\n")
    };
}

/// Python source that serves Gymnasium environments over the protocol.
///
/// Run with `exec`, it defines `Server(make, closes)`, whose `respond` suits a
/// [`Responder`](super::Responder). Run as a program, it serves the environment that its last
/// argument names.
pub const BRIDGE: &str = concat!(
    "import sys, types
def load(name, source):
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name, 'exec'), vars(module))
",
    module!("kwik_bridge", "kwik_bridge/__init__.py"),
    "from kwik_bridge import check_gymnasium
if __name__ == '__main__':
    check_gymnasium()
",
    module!("kwik_bridge.code", "kwik_bridge/code.py"),
    module!("kwik_bridge.spaces", "kwik_bridge/spaces.py"),
    module!("kwik_bridge.unlisted", "kwik_bridge/unlisted.py"),
    module!("kwik_bridge.actions", "kwik_bridge/actions.py"),
    module!("kwik_bridge.layers", "kwik_bridge/layers.py"),
    module!("kwik_bridge.model", "kwik_bridge/model.py"),
    module!("kwik_bridge.generators", "kwik_bridge/generators.py"),
    module!("kwik_bridge.settings", "kwik_bridge/settings.py"),
    module!("kwik_bridge.vector", "kwik_bridge/vector.py"),
    module!("kwik_bridge.simulator", "kwik_bridge/simulator.py"),
    module!("kwik_bridge.gym", "kwik_bridge/gym.py"),
    module!("kwik_bridge.server", "kwik_bridge/server.py"),
    module!("kwik_bridge.child", "kwik_bridge/child.py"),
    "from kwik_bridge.child import Server, serve
if __name__ == '__main__':
    serve(sys.argv.pop())
",
);

/// Runs the source that its first line of input holds as JSON: [`BRIDGE`] is too long for a command
/// line on Windows. It replies first, so that its buffer cannot swallow the next request.
pub(super) const LOADER: &str = "import json, sys; \
    source = json.loads(sys.stdin.buffer.readline()); print('{}', flush=True); exec(source)";
