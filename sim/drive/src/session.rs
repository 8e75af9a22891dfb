//! What the runs of one command share: the result folder, the client of models, and the cores.

use std::path::{Path, PathBuf};

use prelaunch_llm::Client;
use prelaunch_project::{Error, Options, Update};
use prelaunch_results::{Finished, HasContents, Rebuild, out_folder, reuse_or_make};
use prelaunch_store::{FileKind, Folder, Inputs};

use crate::cores::Cores;

const LEDGER: &str = "spending.json";

pub struct Session<'a> {
    pub options: &'a Options,
    pub folder: &'a Folder,
    pub client: Client,
    pub cores: Cores,
    /// If `folder` is only a scratch folder, in which the lost files of a finished result are made again.
    pub rebuild: Option<&'a Rebuild<'a>>,
    /// Sent by the clients that [`Session::reconnect`] replaced.
    earlier_calls: u64,
}

impl<'a> Session<'a> {
    /// Gives the finished result that the command's folder holds, or else stores what `work` gives.
    ///
    /// `name` goes into the default folder's name. `probed` says that the work asks a model on behalf of fitted agents.
    pub fn reuse_or_run<D: HasContents>(
        options: &Options,
        name: &str,
        inputs: &Inputs,
        probed: bool,
        work: impl FnOnce(&mut Session<'_>) -> Result<D, Error>,
    ) -> Result<Finished<D>, Error> {
        let path = out_folder(options, &format!("{name}-{}", inputs.command), inputs);
        let finished = reuse_or_make(&path, inputs, probed, options, |folder, rebuild| {
            let mut options = options.clone();
            if rebuild.is_some() {
                // New replies would cost money, and give another result than the stored one.
                (options.offline, options.cross_check) = (true, false);
            }
            let mut session = Session::new(&options, folder);
            session.rebuild = rebuild;
            work(&mut session)
        })?;
        let ledger = path.join(LEDGER);
        if (ledger.exists() || finished.result.contents().model_calls > 0)
            && !FileKind::Json.is_whole(&ledger)
        {
            options.tell(Update::Warning(&format!(
                "{} is missing or cut short. The result does not depend on it, but restore it from a copy if you need \
                 the account of what was spent",
                ledger.display()
            )));
        }
        Ok(finished)
    }

    pub fn new(options: &'a Options, folder: &'a Folder) -> Self {
        Self {
            options,
            folder,
            client: client(options, folder),
            cores: Cores::of(options),
            rebuild: None,
            earlier_calls: 0,
        }
    }

    pub fn path(&self) -> &'a Path {
        self.folder.path()
    }

    /// The requests that servers have answered.
    pub fn calls_sent(&self) -> u64 {
        self.earlier_calls + self.client.calls_sent()
    }

    /// A client sends nothing more once a call has failed. This replaces it with one that has the same budgets.
    pub fn reconnect(&mut self) {
        self.close_client();
        self.earlier_calls = self.calls_sent();
        self.client = client(self.options, self.folder);
    }

    /// Stores the replies in flight, and passes on the server's warnings.
    fn close_client(&self) {
        self.client.finish();
        self.client.warnings().iter().for_each(|warning| self.options.tell(Update::Warning(warning)));
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.close_client();
    }
}

/// A client that reads the recording, and neither writes nor connects.
pub fn offline_client(options: &Options) -> Client {
    Client::new(prelaunch_llm::Options { recording: options.recording.clone(), offline: true, ledger: None })
}

/// A client that may call models. Its budgets count from zero unless it has a `ledger`.
pub fn live_client(options: &Options, ledger: Option<PathBuf>) -> Client {
    let (recording, tell) = (options.recording.clone(), options.on_update.clone());
    Client::new(prelaunch_llm::Options { recording, offline: options.offline, ledger })
        .with_stop(options.stop.clone())
        .with_announcer(move |program| tell(Update::Starting(program)))
}

fn client(options: &Options, folder: &Folder) -> Client {
    live_client(options, Some(folder.path().join(LEDGER)))
}
