//! tpu-pod lists all hosts of a slice in one variable.

use slicegate_tpu::codes::VARIABLE_TOO_LONG as CODE;

use super::invalid_name::of_last_slice;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

pub const RULE: Rule = Rule::new(CODE, Effect::Crashes, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for slices in subject.slices() {
        let (path, hosts) =
            (slices.group.path.key("groupName"), slices.several_hosts().unwrap_or(1));
        let fault =
            of_last_slice(subject, slices, &|peers| slices.pod.check_list_sizes(peers, &path));
        fault.into_iter().for_each(|fault| rulings.add_by_numbers(slices.group, (hosts, 0), fault));
    }
}
