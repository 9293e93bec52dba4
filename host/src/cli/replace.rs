//! Replaces a file all at once, so that a crash, a full disk or Ctrl-C leaves the old one whole and
//! nothing beside it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use tempfile::{NamedTempFile, TempPath};
use tokio::signal::unix::{SignalKind, signal};

/// Held while a draft may be seen under a temporary name.
static NAMED: Mutex<()> = Mutex::new(());

/// The new content of a file. Where the system allows, it has no name until it is complete.
pub struct Draft {
    pub file: File,
    folder: PathBuf,
    name: Option<TempPath>,
}

impl Draft {
    pub fn beside(path: &Path) -> io::Result<Self> {
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new(".")).to_owned();
        if let Some(file) = nameless::create(&folder) {
            return Ok(Self { file, folder, name: None });
        }
        let (file, name) = NamedTempFile::new_in(&folder)?.into_parts();
        Ok(Self { file, folder, name: Some(name) })
    }

    pub fn replace(self, path: &Path) -> io::Result<()> {
        self.file.sync_all()?;
        defer_signals();
        let _named = NAMED.lock().unwrap_or_else(PoisonError::into_inner);
        let link = |name: &Path| nameless::link(&self.file, name);
        let name = match self.name {
            Some(name) => name,
            None => tempfile::Builder::new().make_in(&self.folder, link)?.into_temp_path(),
        };
        name.persist(path).map_err(|failure| failure.error)
    }
}

/// From now on, a signal to end waits for [`NAMED`].
fn defer_signals() {
    static WATCHER: OnceLock<io::Result<()>> = OnceLock::new();
    // Without the watcher, a signal ends the program at once, as it did before.
    WATCHER.get_or_init(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let kinds = [SignalKind::interrupt(), SignalKind::terminate()];
        let [first, second] = {
            let _entered = runtime.enter();
            kinds.map(signal)
        };
        let (mut first, mut second) = (first?, second?);
        std::thread::spawn(move || {
            let kind = runtime.block_on(async {
                tokio::select! { _ = first.recv() => kinds[0], _ = second.recv() => kinds[1] }
            });
            let _named = NAMED.lock();
            std::process::exit(128 + kind.as_raw_value());
        });
        Ok(())
    });
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    /// Only through here can such a file get a name.
    const DESCRIPTORS: &str = "/proc/self/fd";

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::RUSR | Mode::WUSR).ok()?;
        Path::new(DESCRIPTORS).is_dir().then(|| file.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let own = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(linkat(CWD, own, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
