mod awkward;
mod script;
mod serial;
mod spread;
mod threaded;
