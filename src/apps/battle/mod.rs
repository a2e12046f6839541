//! Two armies of platoons that march through checkpoints and fight.
