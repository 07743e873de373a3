//! Writing a pack and its index, in version 2 of each (`man gitformat-pack`).
//!
//! libgit2 would compress on one thread, and then read and hash every object three times more.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use git2::ObjectType;
use rayon::prelude::*;
use sha1::{Digest, Sha1};

use crate::model::Id;

/// How the name of a file begins that is still being written.
pub const DRAFT_PREFIX: &str = "tmp_";
const VERSION: u32 = 2;
/// Higher ones take much longer, and save little on text.
const LEVEL: Compression = Compression::new(2);

pub struct Object {
    pub id: Id,
    pub kind: ObjectType,
    pub bytes: Vec<u8>,
}

/// Where an object is in its pack.
struct IndexEntry {
    id: Id,
    checksum: u32,
    offset: u32,
}

/// The objects all differ, and take less than 2 GiB. They are on the disk when this returns.
pub fn write(folder: &Path, objects: Vec<Object>) -> io::Result<()> {
    let new_encoder = || ZlibEncoder::new(Vec::new(), LEVEL);
    let encoded: Vec<_> = objects.par_iter().map_init(new_encoder, encode).collect::<io::Result<_>>()?;
    let mut pack = [*b"PACK", VERSION.to_be_bytes(), (objects.len() as u32).to_be_bytes()].concat();
    let mut entries = Vec::new();
    for (object, bytes) in objects.into_iter().zip(encoded) {
        let offset = i32::try_from(pack.len()).map_err(io::Error::other)?.cast_unsigned();
        entries.push(IndexEntry { id: object.id, checksum: crc32fast::hash(&bytes), offset });
        pack.extend(bytes);
    }
    let checksum = Sha1::digest(&pack);
    pack.extend(checksum);
    let name: String = checksum.iter().map(|byte| format!("{byte:02x}")).collect();
    // Readers find a pack by its index, so that comes last.
    put(folder, &format!("pack-{name}.pack"), &pack)?;
    put(folder, &format!("pack-{name}.idx"), &index(entries, &checksum))?;
    File::open(folder)?.sync_all()
}

/// Its kind and its size, seven bits to a byte, and then its compressed bytes.
fn encode(encoder: &mut ZlibEncoder<Vec<u8>>, object: &Object) -> io::Result<Vec<u8>> {
    const MORE_FOLLOWS: u8 = 0x80;
    let size = object.bytes.len();
    let mut byte = (object.kind.raw() as u8) << 4 | (size & 0x0f) as u8;
    let mut rest = size >> 4;
    while rest > 0 {
        encoder.get_mut().push(byte | MORE_FOLLOWS);
        byte = (rest & 0x7f) as u8;
        rest >>= 7;
    }
    encoder.get_mut().push(byte);
    encoder.write_all(&object.bytes)?;
    encoder.reset(Vec::new())
}

fn index(mut entries: Vec<IndexEntry>, pack_checksum: &[u8]) -> Vec<u8> {
    entries.sort_unstable_by_key(|entry| entry.id);
    let mut index = [*b"\xfftOc", VERSION.to_be_bytes()].concat();
    for first_byte in 0..=u8::MAX {
        let count = entries.partition_point(|entry| entry.id.0.as_bytes()[0] <= first_byte);
        index.extend((count as u32).to_be_bytes());
    }
    index.extend(entries.iter().flat_map(|entry| entry.id.0.as_bytes()));
    index.extend(entries.iter().flat_map(|entry| entry.checksum.to_be_bytes()));
    index.extend(entries.iter().flat_map(|entry| entry.offset.to_be_bytes()));
    index.extend(pack_checksum);
    index.extend(Sha1::digest(&index));
    index
}

fn put(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_data()?;
    draft.persist(folder.join(name))?;
    Ok(())
}
