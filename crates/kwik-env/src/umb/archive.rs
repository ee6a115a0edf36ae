//! The tar archive around a model, which may be compressed by gzip or xz.
//!
//! Sizes are checked before anything is unpacked, so that a small file cannot cost much.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::ops::ControlFlow;
use std::path::Path;

use kwik_report::{numbers, safe};
use kwik_runtime::{Error, Result, ensure, invalid};
use serde_json::Value;

use super::column::{Column, Layout, Shape};
use super::index::Index;

const INDEX: &str = "index.json";
const INDEX_BYTES: u64 = 1 << 22;

/// What may come before the index, and what any model may hold besides the files asked for.
pub(super) const SPARE_BYTES: u64 = 1 << 27;

/// Enough for the largest dictionary that xz has a preset for.
const XZ_KIBIBYTES: u32 = 1 << 17;

/// The files to read, by name.
pub(super) type Wanted = BTreeMap<String, Shape>;

pub(super) fn read_index(path: &Path) -> Result<Index> {
    let wanted = Wanted::from([(INDEX.into(), Layout::Bytes.up_to(INDEX_BYTES))]);
    let mut text = None;
    unpack(path, &wanted, SPARE_BYTES, |_, column| {
        text = Some(column.bytes);
        ControlFlow::Break(())
    })?;
    let text = text.ok_or_else(|| invalid!("this is no UMB model: it has no {INDEX}"))?;
    let fault = |error| invalid!("its {INDEX} is damaged: {}", safe(&format!("{error}")));
    let index: Value = serde_json::from_slice(&text).map_err(fault)?;
    let version = &index["format-version"];
    // The reference library, umbi, writes version 1's layout under the number 0.
    ensure!(
        matches!(version.as_u64(), Some(0 | 1)),
        invalid!(
            "its UMB format version is {}, and only 1 can be read",
            safe(&version.to_string())
        )
    );
    serde_json::from_value(index).map_err(fault)
}

/// The `wanted` files that the archive has. Others may take `spare` bytes in all.
pub(super) fn read_files(
    path: &Path,
    wanted: &Wanted,
    spare: u64,
) -> Result<BTreeMap<String, Column>> {
    let mut files = BTreeMap::new();
    let is_closed = unpack(path, wanted, spare, |name, column| {
        files.insert(name, column);
        ControlFlow::Continue(())
    })?;
    // A file that was cut off must not pass for one that was left out.
    ensure!(is_closed || files.len() == wanted.len(), invalid!("the archive is cut short"));
    Ok(files)
}

/// Returns whether it read the empty blocks that close an archive.
fn unpack(
    path: &Path,
    wanted: &Wanted,
    spare: u64,
    mut take: impl FnMut(String, Column) -> ControlFlow<()>,
) -> Result<bool> {
    let limit = wanted.values().map(|shape| *shape.sizes.end()).fold(spare, u64::saturating_add);
    let too_much = || {
        invalid!(
            "it unpacks to over {}, far more than its model needs",
            numbers::bytes(limit as f64)
        )
    };
    let mut archive = tar::Archive::new(open(path, limit)?);
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let size = entry.size();
        ensure!(entry.raw_file_position().saturating_add(size) <= limit, too_much());
        let name =
            String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches(['.', '/']).to_owned();
        let Some(Shape { layout, sizes }) = wanted.get(&name) else { continue };
        ensure!(
            sizes.contains(&size),
            invalid!(
                "the archive is damaged: {} has {} bytes, where {} fit the model",
                safe(&name),
                numbers::count(size),
                numbers::count(*sizes.end())
            )
        );
        let column = layout.read(&mut entry, size).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                invalid!("the archive is cut short, in {}", safe(&name))
            }
            _ => damaged(error),
        })?;
        if take(name, column).is_break() {
            return Ok(false);
        }
    }
    // The checksum is at the very end.
    let mut rest = archive.into_inner();
    let padding = io::copy(&mut rest, &mut io::sink()).map_err(damaged)?;
    if rest.limit() > 0 { Ok(padding > 0) } else { Err(too_much()) }
}

/// The format names its compression only by the first bytes.
fn open(path: &Path, limit: u64) -> Result<Take<Box<dyn Read>>> {
    let mut file = BufReader::new(File::open(path)?);
    let unpacked: Box<dyn Read> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(lzma_rust2::XzReader::new_mem_limit(file, true, XZ_KIBIBYTES))
        }
        start if start.get(257..262) == Some(b"ustar") => Box::new(file),
        _ => return Err(invalid!("this is no UMB model: it is not a tar, gzip or xz archive")),
    };
    Ok(unpacked.take(limit))
}

fn damaged(error: io::Error) -> Error {
    invalid!("the archive is damaged or cut short: {}", safe(&error.to_string()))
}
