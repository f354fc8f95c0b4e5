mod comparison;
mod measuring;
mod programs;
mod scripted;
mod sharing;
mod support;
mod values;
