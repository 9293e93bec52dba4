//! Gives a file new bytes and keeps all else that it has, or leaves it alone.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, XattrFlags, access, fgetxattr, flistxattr, fremovexattr, fsetxattr};
use rustix::io::Errno;

use crate::cli::replace::Draft;

/// Linux allows no more, for the list of names or for one value.
const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

#[derive(Debug, thiserror::Error)]
pub enum Unwritable {
    #[error("a link leads out of the folder, to {}. Name that file to mend it", .0.display())]
    OutsideFolder(PathBuf),
    #[error("it is not a regular file")]
    Irregular,
    #[error("it has {0} hard links, and the others would keep the old text")]
    HardLinked(u64),
    #[error("it is read-only")]
    ReadOnly,
    #[error("it belongs to another user or group, and would become yours")]
    Foreign,
    #[error("its ACL or its extended attributes cannot be kept: {0}")]
    Attributes(io::Error),
    #[error("no file can be made beside it: {0}")]
    NoDraft(io::Error),
    #[error("it changed while it was being checked")]
    Changed,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The file behind any links, if it may be replaced. `folder` is where it was found, if it was.
pub fn target(path: &Path, folder: Option<&Path>) -> Result<PathBuf, Unwritable> {
    let path = fs::canonicalize(path)?;
    let (file, user) = (fs::metadata(&path)?, rustix::process::geteuid());
    if folder.map(fs::canonicalize).transpose()?.is_some_and(|folder| !path.starts_with(folder)) {
        Err(Unwritable::OutsideFolder(path))
    } else if !file.is_file() {
        Err(Unwritable::Irregular)
    } else if file.nlink() > 1 {
        Err(Unwritable::HardLinked(file.nlink()))
    } else if file.uid() != user.as_raw() && !user.is_root() {
        Err(Unwritable::Foreign)
    } else if file.permissions().readonly() || access(&path, Access::WRITE_OK).is_err() {
        Err(Unwritable::ReadOnly)
    } else {
        Ok(path)
    }
}

/// `path` is a [`target`].
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<(), Unwritable> {
    let original = File::open(path)?;
    let before = original.metadata()?;
    let mut draft = Draft::beside(path).map_err(Unwritable::NoDraft)?;
    draft.file.write_all(new)?;
    fchown(&draft.file, Some(before.uid()), Some(before.gid())).map_err(|_| Unwritable::Foreign)?;
    copy_attributes(&original, &draft.file).map_err(Unwritable::Attributes)?;
    draft.file.set_permissions(before.permissions())?;
    if fs::read(path)? != old {
        return Err(Unwritable::Changed);
    }
    Ok(draft.replace(path)?)
}

/// On Linux, an ACL is one of these. A new file may have got one from its folder, which must go.
fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
    let (wanted, present) = (attributes(from)?, attributes(to)?);
    for (name, _) in present.iter().filter(|(name, _)| wanted.iter().all(|(own, _)| own != name)) {
        fremovexattr(to, name.as_slice())?;
    }
    for (name, value) in wanted.iter().filter(|attribute| !present.contains(attribute)) {
        fsetxattr(to, name.as_slice(), value, XattrFlags::empty())?;
    }
    Ok(())
}

fn attributes(file: &File) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let mut names = vec![0; MAX_ATTRIBUTE_BYTES];
    let length = match flistxattr(file, names.as_mut_slice()) {
        Err(Errno::NOTSUP) => 0,
        listed => listed?,
    };
    let attribute = |name: &[u8]| {
        let mut value = vec![0; MAX_ATTRIBUTE_BYTES];
        let length = fgetxattr(file, name, value.as_mut_slice())?;
        value.truncate(length);
        Ok((name.to_vec(), value))
    };
    names[..length]
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
        .map(attribute)
        .collect()
}
