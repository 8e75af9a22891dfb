//! The files that a run fills as it goes.

use std::path::Path;

use prelaunch_analysis::timeline::{Rush, Timeline, TimelineRecorder};
use prelaunch_core::{Event, EventKind};
use prelaunch_llm::RepliesWriter;
use prelaunch_market::World;
use prelaunch_project::{ActionsWriter, Error, Setup};
use prelaunch_results::{ACTIONS, EVENTS, REPLIES, TIMELINE};
use prelaunch_scenario::{AgentKind, Trace};
use prelaunch_store::{EventWriter, Folder};

/// The default keeps nothing.
#[derive(Default)]
pub(crate) struct Sinks {
    events: Option<EventWriter>,
    pub replies: Option<RepliesWriter>,
    actions: Option<ActionsWriter>,
    timeline: Option<TimelineRecorder>,
    /// For the timeline, from the run's meter.
    pub peaks: [Option<Rush>; 2],
}

impl Sinks {
    pub fn create(folder: &Folder, setup: &Setup) -> Result<Self, Error> {
        let scenario = &setup.scenario;
        let events = (scenario.trace != Trace::None)
            .then(|| EventWriter::create(&folder.path().join(EVENTS), scenario));
        let replies = setup.live_models().next().map(|_| RepliesWriter::create(&folder.path().join(REPLIES)));
        Ok(Self {
            events: events.transpose()?,
            replies: replies.transpose()?,
            actions: setup
                .has_policy()
                .then(|| ActionsWriter::create(&folder.path().join(ACTIONS)))
                .transpose()?,
            timeline: Some(TimelineRecorder::new(scenario)),
            peaks: [None, None],
        })
    }

    #[inline]
    pub fn event(&mut self, event: &Event, world: &World) -> Result<(), Error> {
        if let Some(timeline) = &mut self.timeline {
            timeline.record(event, world);
        }
        if let (Some(actions), EventKind::Decision(decision)) = (&mut self.actions, &event.kind)
            && world.cohort(decision.vault).agent.kind() == AgentKind::Policy
        {
            actions.record(decision, world.scenario())?;
        }
        Ok(self.events.as_mut().map_or(Ok(()), |events| events.record(event))?)
    }

    pub fn finish(self, folder: &Folder, digest: &str) -> Result<(), Error> {
        self.actions.map(|actions| actions.finish(digest)).transpose()?;
        self.events.map(EventWriter::finish).transpose()?;
        self.replies.map(RepliesWriter::finish).transpose()?;
        if let Some(recorder) = self.timeline {
            let [herd, stampede] = self.peaks;
            let json = serde_json::to_vec(&Timeline { herd, stampede, ..recorder.timeline() })
                .expect("a timeline has string keys");
            folder.write(Path::new(TIMELINE), &json)?;
        }
        Ok(())
    }
}
