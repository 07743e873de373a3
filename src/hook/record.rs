//! Recording the use that a hook reports.

use super::call::Call;
use crate::error::Result;
use crate::host::{self, InstalledAgent, Recorder};
use crate::observe::Library;
use crate::store::Journal;

pub fn record(call: &Call, note: impl FnOnce(&mut Recorder)) -> Result<()> {
    let context = call.context;
    let dirs = &call.context.dirs;
    let root = host::usual_root(call.host, dirs).unwrap_or_default();
    let mut recorder = InstalledAgent::at(call.host, &root, dirs).recorder(&call.session, context.now, dirs);
    recorder.folder.clone_from(&dirs.current);
    if call.selection.names_one() {
        recorder.next.path = call.libraries()?.first().map(Library::real_root).unwrap_or_default();
    }
    note(&mut recorder);
    if recorder.loads.is_empty() {
        Ok(())
    } else {
        Journal::create(&Journal::file(&context.data_dir()))?.add(&recorder.loads)
    }
}
