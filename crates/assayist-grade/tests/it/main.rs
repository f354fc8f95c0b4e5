mod comparison;
mod measuring;
mod programs;
mod scripted;
mod support;
mod values;
