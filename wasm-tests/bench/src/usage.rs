//! What a process has used, from `/proc`.

use std::fs;
use std::process::{Child, Command};
use std::time::Duration;

use slicegate_harness::run;

use slicegate_harness::memory;

/// User and system time of all its threads.
pub fn cpu_seconds(pid: u32) -> f64 {
    seconds_in_stat(pid, 11)
}

/// The same, of all children that this process has waited for.
pub fn cpu_seconds_of_children() -> f64 {
    seconds_in_stat(std::process::id(), 13)
}

fn seconds_in_stat(pid: u32, field: usize) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).expect("a running process");
    let after_name = stat.rsplit_once(')').expect("a name in brackets").1;
    let ticks = after_name.split_whitespace().skip(field).take(2).map(|ticks| ticks.parse::<f64>());
    ticks.sum::<Result<f64, _>>().expect("numbers") / rustix::param::clock_ticks_per_second() as f64
}

/// [`memory`], in the unit of the tables.
pub fn memory_mib(pid: u32, field: &str) -> Option<f64> {
    memory(pid, field).map(|bytes| bytes as f64 / f64::from(1 << 20))
}

pub struct Ended {
    pub code: Option<i32>,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

/// The peak must be read while the process lives, and its CPU before it is waited for.
pub fn until_it_ends(mut child: Child) -> Ended {
    let mut peak_mib = 0.0;
    while let Some(peak) = memory_mib(child.id(), "VmHWM") {
        peak_mib = peak;
        std::thread::sleep(Duration::from_micros(500));
    }
    let cpu_seconds = cpu_seconds(child.id());
    Ended { code: child.wait().expect("it ends").code(), cpu_seconds, peak_mib }
}

pub fn open_files(pid: u32) -> usize {
    fs::read_dir(format!("/proc/{pid}/fd")).expect("a running process").count()
}

/// The CPUs that this process may use: one for the server, and one for the load.
pub fn two_cpus() -> [String; 2] {
    let status = fs::read_to_string("/proc/self/status").expect("Linux");
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"));
    let mut cpus = list.expect("a list of CPUs").trim().split([',', '-']);
    let first = cpus.next().expect("a CPU");
    [first, cpus.next_back().unwrap_or(first)].map(String::from)
}

/// Runs `load` on a thread that keeps off the server's CPU.
pub fn on_second_cpu(load: impl FnOnce() + Send) {
    let pinned = || {
        let thread = fs::read_link("/proc/thread-self").expect("Linux");
        run(Command::new("taskset").args(["-pc", &two_cpus()[1]]).args(thread.file_name()));
        load();
    };
    std::thread::scope(|scope| _ = scope.spawn(pinned));
}
