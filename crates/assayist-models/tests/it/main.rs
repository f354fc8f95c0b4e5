//! Each kind of model against stand-ins on the loopback interface.

mod batches;
mod faults;
mod mock;
mod replay;
mod support;
mod wire;
