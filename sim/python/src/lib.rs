//! Internal to prelaunch: the native part of the Python package, `prelaunch._native`.

mod commands;
mod env;
pub mod error;
mod export;
mod policies;
mod remote;
mod supervise;
mod trace;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add("VERSION", prelaunch_runner::VERSION)?;
    commands::register(module)?;
    export::register(module)?;
    remote::register(module)?;
    module.add_class::<trace::TraceReader>()?;

    let env = PyModule::new(py, "prelaunch._native.env")?;
    env::register(&env)?;
    module.add("env", &env)?;
    // An extension is not a package, so `import` finds its submodules only here.
    py.import("sys")?.getattr("modules")?.set_item(env.name()?, env)
}
