mod awkward;
mod serial;
