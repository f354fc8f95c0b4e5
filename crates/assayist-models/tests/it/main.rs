//! Each kind of model against stand-ins on the loopback interface.

mod agents;
mod batches;
mod endings;
mod faults;
mod llama;
mod mock;
mod replay;
mod support;
mod wire;
