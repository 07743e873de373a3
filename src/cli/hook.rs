//! `curator hook`

use std::path::Path;

use super::App;
use super::options::Globals;
use super::output::Output;
use crate::config::Dirs;
use crate::context::Context;
use crate::host::HostKind;
use crate::{files, hook};

#[derive(clap::Args)]
pub struct Args {
    /// The agent whose JSON is on stdin
    #[arg(value_name = "HOST")]
    agent: HostKind,
}

impl Args {
    /// Never fails, since a hook that did could stop the agent.
    pub fn run(self, globals: &Globals, output: &Output) {
        let input = files::read_stream(std::io::stdin(), Path::new("stdin"), hook::MAX_INPUT_BYTES);
        let (context, answer) = match App::despite_policy_faults(globals, output) {
            Ok(App { mut context, selection, .. }) => {
                let answer =
                    input.and_then(|input| hook::answer(&mut context, &selection, self.agent, &input));
                (Ok(context), answer)
            }
            Err(error) => (
                Dirs::from_env().and_then(|dirs| Context::with_defaults(dirs, None, globals.now)),
                Err(error),
            ),
        };
        if let Ok(context) = &context {
            let failure = answer.as_ref().err().or(context.policy_fault.as_ref());
            drop(hook::trace::note_call(context, self.agent, failure));
        }
        match answer {
            Ok(Some(reply)) => output.emit(|| reply.clone(), |text| text.line(&reply)),
            Ok(None) => {}
            Err(error) => output.warn(&error),
        }
    }
}
