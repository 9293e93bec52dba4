//! `--log POD=FILE`.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use slicegate_doctor::Snapshot;

/// The bytes that are kept of each end.
const KEPT: u64 = 1 << 20;

#[derive(Clone)]
pub struct LogFile {
    namespace: Option<String>,
    pod: String,
    path: PathBuf,
}

impl LogFile {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let parts = text.split_once('=').filter(|(pod, path)| !pod.is_empty() && !path.is_empty());
        let (pod, path) = parts.ok_or("write it as POD=FILE or NAMESPACE/POD=FILE")?;
        let (namespace, pod) =
            pod.split_once('/').map_or((None, pod), |(it, pod)| (Some(it.into()), pod));
        Ok(Self { namespace, pod: pod.into(), path: path.into() })
    }

    /// `namespace` is for a pod that is given without one.
    pub fn add_to(&self, snapshot: &mut Snapshot, namespace: Option<&str>) -> Result<()> {
        let pod = &self.pod;
        let name = match &snapshot.logs_of(self.namespace.as_deref().or(namespace), pod)[..] {
            [] => bail!("--log names the pod {pod:?}, and there is none of that name"),
            [only] => only.clone(),
            [..] => bail!("several namespaces have a pod {pod:?}. Write --log NAMESPACE/POD=FILE"),
        };
        let bytes = self.ends().with_context(|| format!("cannot read {}", self.path.display()))?;
        snapshot.add_log(name, &encoding_rs::UTF_8.decode(&bytes).0);
        Ok(())
    }

    /// It may be a pipe, so the middle is read and dropped.
    fn ends(&self) -> io::Result<Vec<u8>> {
        let (file, mut pieces) = (File::open(&self.path)?, VecDeque::new());
        loop {
            let mut piece = Vec::new();
            if (&file).take(KEPT).read_to_end(&mut piece)? == 0 {
                return Ok(pieces.make_contiguous().concat());
            }
            pieces.push_back(piece);
            // The last piece may be short, so the one before it stays too.
            if pieces.len() > 3 {
                pieces.remove(1);
            }
        }
    }
}
