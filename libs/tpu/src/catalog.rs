//! The accelerators that GKE offers. The sources disagree and change, so nothing here denies.

use crate::Topology;

pub struct Accelerator {
    /// The value of the accelerator label.
    pub name: &'static str,
    /// The machine type, without its `-4t`.
    machine_family: &'static str,
    /// The chips per host that the family comes in.
    pub host_sizes: &'static [u64],
    shapes: Shapes,
    /// What people call it, in lower case.
    pub aliases: &'static [&'static str],
    /// The number in a name such as `v4-32` counts these.
    cores_per_chip: u64,
    /// The devices that PyTorch sees in one chip.
    pub devices_per_chip: u64,
    pub jax_devices_per_chip: u64,
    /// The chips, the CPUs and the GiB of memory of each host whose size is published.
    pub machines: &'static [(u64, u32, u32)],
    /// Each TPU container of a pod is a worker of its own.
    pub has_worker_per_container: bool,
    /// Node pools can be joined into one slice.
    pub has_dynamic_slices: bool,
    /// GKE joins several slices into one program.
    pub has_multislice: bool,
    /// GKE makes a pool of several hosts only with a placement policy.
    pub needs_placement_policy: bool,
}

enum Shapes {
    /// Each two-dimensional topology, with the chips per host that it is offered at.
    Table(&'static [(&'static str, &'static [u64])]),
    /// [`SMALL_CUBES`], and from 64 chips any multiples of four.
    Cubes { max_chips: u64, sorted: bool },
}

const SMALL_CUBES: [&str; 4] = ["2x2x1", "2x2x2", "2x2x4", "2x4x4"];
const ONE_CHIP_CUBE: &str = "1x1x1";
const ONE_HOST: Shapes = Shapes::Table(&[("2x2", &[4])]);
const V3_SLICES: Shapes = Shapes::Table(&[
    ("4x4", &[4]),
    ("4x8", &[4]),
    ("8x8", &[4]),
    ("8x16", &[4]),
    ("16x16", &[4]),
    ("16x32", &[4]),
    ("32x32", &[4]),
]);
const LITE_DEVICES: Shapes = Shapes::Table(&[("1x1", &[1]), ("2x2", &[4]), ("2x4", &[8])]);
const LITE_SLICES: Shapes = Shapes::Table(&[
    ("1x1", &[1]),
    ("2x2", &[4]),
    ("2x4", &[4, 8]),
    ("4x4", &[4]),
    ("4x8", &[4]),
    ("8x8", &[4]),
    ("8x16", &[4]),
    ("16x16", &[4]),
]);

const fn cubes(max_chips: u64, sorted: bool) -> Shapes {
    Shapes::Cubes { max_chips, sorted }
}

const fn entry(
    name: &'static str,
    machine_family: &'static str,
    host_sizes: &'static [u64],
    shapes: Shapes,
) -> Accelerator {
    Accelerator {
        name,
        machine_family,
        host_sizes,
        shapes,
        aliases: &[],
        cores_per_chip: 2,
        devices_per_chip: 1,
        jax_devices_per_chip: 1,
        machines: &[],
        has_worker_per_container: false,
        has_dynamic_slices: false,
        has_multislice: true,
        needs_placement_policy: false,
    }
}

pub static ACCELERATORS: [Accelerator; 9] = [
    Accelerator {
        has_multislice: false,
        jax_devices_per_chip: 2,
        machines: &[(4, 96, 340)],
        ..entry("tpu-v3-device", "ct3-hightpu", &[4], ONE_HOST)
    },
    Accelerator {
        has_multislice: false,
        jax_devices_per_chip: 2,
        machines: &[(4, 48, 340)],
        ..entry("tpu-v3-slice", "ct3p-hightpu", &[4], V3_SLICES)
    },
    entry("tpu-v4-lite-device", "ct4l-hightpu", &[4], ONE_HOST),
    Accelerator {
        aliases: &["v4"],
        machines: &[(4, 240, 407)],
        ..entry("tpu-v4-podslice", "ct4p-hightpu", &[4], cubes(4096, false))
    },
    entry("tpu-v5-lite-device", "ct5l-hightpu", &[1, 4, 8], LITE_DEVICES),
    Accelerator {
        aliases: &["v5e", "v5litepod"],
        machines: &[(1, 24, 48), (4, 112, 192), (8, 224, 384)],
        cores_per_chip: 1,
        ..entry("tpu-v5-lite-podslice", "ct5lp-hightpu", &[1, 4, 8], LITE_SLICES)
    },
    Accelerator {
        aliases: &["v5p"],
        machines: &[(4, 208, 448)],
        ..entry("tpu-v5p-slice", "ct5p-hightpu", &[4], cubes(8960, true))
    },
    Accelerator {
        aliases: &["v6e", "trillium"],
        machines: &[(1, 44, 176), (4, 180, 720), (8, 180, 1440)],
        cores_per_chip: 1,
        ..entry("tpu-v6e-slice", "ct6e-standard", &[1, 4, 8], LITE_SLICES)
    },
    Accelerator {
        aliases: &["7x", "ironwood"],
        devices_per_chip: 2,
        jax_devices_per_chip: 2,
        machines: &[(4, 224, 992)],
        has_worker_per_container: true,
        has_dynamic_slices: true,
        needs_placement_policy: true,
        ..entry("tpu7x", "tpu7x-standard", &[1, 4], cubes(9216, true))
    },
];

pub fn find(name: &str) -> Option<&'static Accelerator> {
    ACCELERATORS.iter().find(|accelerator| accelerator.name == name)
}

/// What a name such as `v6e`, `v6e-256` or `tpu7x-128` stands for: the accelerator, and its chips
/// if the name has a number. `None` for an odd number of cores, where a chip has two.
pub fn named(text: &str) -> Option<(&'static Accelerator, Option<u64>)> {
    let text = text.to_ascii_lowercase();
    let sized = text.rsplit_once('-').and_then(|(name, cores)| Some((name, cores.parse().ok()?)));
    let (name, cores): (_, Option<u64>) = sized.map_or((&*text, None), |(name, n)| (name, Some(n)));
    let known = ACCELERATORS.iter().find(|it| it.name == name || it.aliases.contains(&name))?;
    let is_whole = cores.is_none_or(|cores| cores.is_multiple_of(known.cores_per_chip));
    is_whole.then(|| (known, cores.map(|cores| cores / known.cores_per_chip)))
}

/// The accelerator that a misspelled or marketing name most likely means.
pub fn nearest(name: &str) -> Option<&'static Accelerator> {
    let name = name.trim().to_ascii_lowercase();
    let is_meant = |known: &&Accelerator| known.aliases.iter().any(|alias| name.contains(alias));
    if let Some(known) = ACCELERATORS.iter().find(is_meant) {
        return Some(known);
    }
    let distances =
        ACCELERATORS.iter().map(|known| (strsim::levenshtein(&name, known.name), known));
    let (distance, closest) = distances.min_by_key(|(distance, _)| *distance)?;
    // Another number is another generation, and no slip of the hand.
    let number = |name: &str| name.chars().find(char::is_ascii_digit);
    let is_same = number(&name).is_none() || number(&name) == number(closest.name);
    (distance <= 3 && is_same).then_some(closest)
}

/// The entry that holds for a label, which may name a variant that is not listed.
pub fn generation(label: &str) -> Option<&'static Accelerator> {
    ACCELERATORS.iter().find(|known| label.starts_with(known.name))
}

/// The accelerator of a machine type such as `ct6e-standard-4t`, and its chips.
pub fn of_machine_type(machine_type: &str) -> Option<(&'static Accelerator, u64)> {
    ACCELERATORS.iter().find_map(|known| {
        let chips =
            known.host_sizes.iter().find(|chips| known.machine_type(**chips) == machine_type);
        chips.map(|chips| (known, *chips))
    })
}

/// Whether GKE's device plugin can give out a part of a pool in this shape.
pub fn is_part(topology: &Topology) -> bool {
    const FLAT: [&str; 8] = ["1x1", "2x2", "2x4", "4x4", "4x8", "8x8", "8x16", "16x16"];
    FLAT.iter().chain(&SMALL_CUBES).chain(&["4x4x4"]).any(|it| *it == topology.to_string())
}

/// Whether Slices are made of this accelerator. Google's provisioner also takes `tpu-v7x`.
pub fn is_dynamic(label: &str) -> bool {
    label == "tpu-v7x" || find(label).is_some_and(|known| known.has_dynamic_slices)
}

/// The chips in each of the node pools that a dynamic slice is put together from, which are 4x4x4.
pub const CHIPS_IN_DYNAMIC_POOL: u64 = 64;

impl Accelerator {
    pub fn dimensions(&self) -> usize {
        match self.shapes {
            Shapes::Table(_) => 2,
            Shapes::Cubes { .. } => 3,
        }
    }

    pub fn machine_type(&self, chips_per_host: u64) -> String {
        format!("{}-{chips_per_host}t", self.machine_family)
    }

    /// The chips per host that `topology` is offered at, or what is known to be offered instead.
    pub fn host_sizes_for(&self, topology: &Topology) -> Result<&'static [u64], String> {
        let (text, sides) = (topology.to_string(), topology.dimensions());
        if sides.len() != self.dimensions() {
            return Err(format!("its topologies have {} dimensions", self.dimensions()));
        }
        match self.shapes {
            Shapes::Table(table) => match table.iter().find(|(known, _)| *known == text) {
                Some((_, sizes)) => Ok(sizes),
                None => {
                    let known: Vec<&str> = table.iter().map(|(known, _)| *known).collect();
                    Err(format!("it comes in {}", known.join(", ")))
                }
            },
            _ if text == ONE_CHIP_CUBE && self.host_sizes.contains(&1) => Ok(&[1]),
            _ if SMALL_CUBES.contains(&text.as_str()) => Ok(&[4]),
            _ if topology.chips() < 64 => {
                Err(format!("below 64 chips it comes in {}", SMALL_CUBES.join(", ")))
            }
            _ if sides.iter().any(|side| !side.is_multiple_of(4)) => {
                Err("from 64 chips, each number is a multiple of 4".into())
            }
            Shapes::Cubes { max_chips, .. } if topology.chips() > max_chips => {
                Err(format!("its largest slice has {max_chips} chips"))
            }
            Shapes::Cubes { sorted: true, .. } if !sides.is_sorted() => {
                Err("its numbers do not decrease from left to right".into())
            }
            Shapes::Cubes { .. } => Ok(&[4]),
        }
    }

    /// A topology of this accelerator that `hosts` hosts of that size fill exactly.
    pub fn topology_for(&self, hosts: u64, chips_per_host: u64) -> Option<Topology> {
        let chips = hosts.checked_mul(chips_per_host)?;
        let fits = |topology: &Topology| {
            topology.chips() == chips
                && self.host_sizes_for(topology).is_ok_and(|sizes| sizes.contains(&chips_per_host))
        };
        self.topologies().into_iter().find(fits)
    }

    /// Every topology in rising order of its sides, from the smallest. Of one size, the most
    /// compact comes first.
    pub fn topologies(&self) -> Vec<Topology> {
        let texts: Vec<String> = match self.shapes {
            Shapes::Table(table) => table.iter().map(|(text, _)| (*text).into()).collect(),
            Shapes::Cubes { max_chips, .. } => {
                let from = |least: u64, most: u64| (least..=most).step_by(4);
                let bases = from(4, max_chips / 16)
                    .flat_map(|a| from(a, max_chips / (a * a)).map(move |b| (a, b)));
                let large = bases.flat_map(|(a, b)| {
                    from(b, max_chips / (a * b)).map(move |c| format!("{a}x{b}x{c}"))
                });
                SMALL_CUBES
                    .into_iter()
                    .chain([ONE_CHIP_CUBE])
                    .map(String::from)
                    .chain(large)
                    .collect()
            }
        };
        let mut all: Vec<Topology> = texts.iter().filter_map(|text| text.parse().ok()).collect();
        all.retain(|topology| self.host_sizes_for(topology).is_ok());
        all.sort_by_key(|each| (each.chips(), each.dimensions().iter().sum::<u64>()));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(accelerator: &str, topology: &str) -> Result<&'static [u64], String> {
        find(accelerator).unwrap().host_sizes_for(&topology.parse().unwrap())
    }

    #[test]
    fn listed_topologies_give_their_host_sizes() {
        assert_eq!(sizes("tpu-v6e-slice", "2x4").unwrap(), [4, 8]);
        assert_eq!(sizes("tpu-v3-slice", "32x32").unwrap(), [4]);
        assert_eq!(sizes("tpu7x", "1x1x1").unwrap(), [1]);
        assert_eq!(sizes("tpu7x", "16x24x24").unwrap(), [4]);
        assert_eq!(sizes("tpu-v4-podslice", "8x4x4").unwrap(), [4]);
    }

    #[test]
    fn unlisted_topologies_give_the_rule_that_they_break() {
        for (accelerator, topology, rule) in [
            ("tpu-v6e-slice", "2x2x2", "have 2 dimensions"),
            ("tpu-v6e-slice", "8x4", "comes in 1x1, 2x2, 2x4, 4x4"),
            ("tpu-v5p-slice", "1x1x1", "below 64 chips"),
            ("tpu-v5p-slice", "4x4x6", "multiple of 4"),
            ("tpu-v5p-slice", "8x4x4", "do not decrease"),
            ("tpu-v4-podslice", "16x16x20", "has 4096 chips"),
        ] {
            assert!(sizes(accelerator, topology).unwrap_err().contains(rule), "{topology}");
        }
    }

    #[test]
    fn a_host_count_suggests_a_compact_topology() {
        let suggest =
            |name, hosts| find(name).unwrap().topology_for(hosts, 4).map(|t| t.to_string());
        assert_eq!(suggest("tpu-v6e-slice", 2).as_deref(), Some("2x4"));
        assert_eq!(suggest("tpu-v5p-slice", 128).as_deref(), Some("8x8x8"));
        assert_eq!(suggest("tpu-v6e-slice", 3), None);
    }

    #[test]
    fn near_names_are_suggested_and_far_ones_are_not() {
        let nearest = |name| nearest(name).map(|accelerator| accelerator.name);
        assert_eq!(nearest("tpu-v5e"), Some("tpu-v5-lite-podslice"));
        assert_eq!(nearest("tpu-v4-slice"), Some("tpu-v4-podslice"));
        assert_eq!(nearest("tpu-v5-lite-podslce"), Some("tpu-v5-lite-podslice"));
        assert_eq!([nearest("nvidia-h100"), nearest("tpu8t")], [None, None]);
    }
}
