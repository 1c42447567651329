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
    /// Sends the letters that are Not sent. It takes the run over if another tab has it.
    Resume {
        run: Text,
        by: String,
    },
    /// Writes that are already on their way still get their outcomes.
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
    /// Replaces the operator's name, as the client gave it, with the login.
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
