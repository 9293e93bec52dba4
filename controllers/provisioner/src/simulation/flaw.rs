/// A fault of the sort that the simulation must catch, put into what the reconciler is told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PlantedFlaw {
    None,
    TrustsTheWatch,
    IgnoresPods,
    SeesOnlyNodes,
    KeepsOldSelectors,
    DropsSelectors,
    KeepsDeadCredentials,
}
