//! What can be asked of the gate.

use futures_util::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};

use crate::domain::run::{Remark, RunRequest};
use crate::domain::text::Text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Command {
    /// Records a run, and then starts it.
    Start(Box<RunRequest>),
    /// Takes a run over, from another tab too, and sends what is Not sent.
    Resume {
        run: Text,
        by: String,
    },
    /// What is already on its way still gets its outcome.
    Pause {
        run: Text,
        by: String,
    },
    Cancel {
        run: Text,
        by: String,
    },
    /// Records a hold, a release or a note.
    Remark(Box<Remark>),
    /// Asks the server again about the letters whose outcomes are open.
    PollOutcomes {
        run: Text,
    },
}

impl Command {
    /// Puts a login in the place of the name that was given.
    pub fn sign(&mut self, login: &str) {
        let name = match self {
            Self::Start(request) => &mut request.intent.operator,
            Self::Remark(remark) => &mut remark.operator,
            Self::Resume { by, .. } | Self::Pause { by, .. } | Self::Cancel { by, .. } => by,
            Self::PollOutcomes { .. } => return,
        };
        login.clone_into(name);
    }
}

pub trait Commands {
    /// Returns the id of the run or the remark, or a sentence that says why nothing was done.
    fn execute(&self, command: Command) -> LocalBoxFuture<'_, Result<Text, String>>;
}
