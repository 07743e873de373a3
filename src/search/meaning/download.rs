//! Fetching a model from Hugging Face, and checking each file against the hash that the hub gives.

use std::fs;
use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::model_files::{FILES, folder, require_feature};
use crate::context::Context;
use crate::error::{At, Error, Result};
use crate::model::{Blob, Mode};
use crate::{files, http};

const TIMEOUT: Duration = Duration::from_secs(3600);
const MOST_REDIRECTS: usize = 3;

/// Returns the model's folder. Files that are there already, and sound, are not fetched again.
pub fn download(context: &Context, model: &Path) -> Result<PathBuf> {
    require_feature()?;
    if !matches!(model.components().collect::<Vec<_>>()[..], [Component::Normal(_), Component::Normal(_)]) {
        return Err(Error::in_file(model, "not the name of a Hugging Face model")
            .with_hint("write it like OWNER/NAME"));
    }
    let (dir, hub) =
        (folder(context, model), std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()));
    files::create_private_dir(&dir)?;
    for name in FILES {
        let path = format!("/{}/resolve/main/{name}", model.display());
        fetch(context, hub.trim_end_matches('/'), path, &dir.join(name)).map_err(|cause| {
            Error::new(format!("cannot download {name} of {}: {cause}", model.display()))
                .with_hint("check the name and try again; HF_ENDPOINT names a mirror")
        })?;
    }
    Ok(dir)
}

fn fetch(context: &Context, hub: &str, path: String, file: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let expected = published_hash(hub, path.clone())?;
    if hash_like(&expected, file).is_ok_and(|found| found == expected) {
        return Ok(());
    }
    let mut response = http::agent(TIMEOUT).get(format!("{hub}{path}")).call()?;
    let megabytes = response.body().content_length().unwrap_or_default() as usize >> 20;
    let draft = file.with_added_extension("part");
    let (mut source, mut target) = (response.body_mut().as_reader(), fs::File::create(&draft)?);
    let (mut chunk, mut done) = (vec![0; 1 << 20], 0);
    while let length @ 1.. = source.read(&mut chunk)? {
        target.write_all(&chunk[..length])?;
        done += length;
        (context.progress)("Downloading, in MiB", done >> 20, megabytes);
    }
    let found = hash_like(&expected, &draft)?;
    if found != expected {
        fs::remove_file(&draft)?;
        return Err(format!("its hash is {found}, not {expected}").into());
    }
    target.sync_all()?;
    Ok(fs::rename(&draft, file).at(file)?)
}

/// Large files are known by their SHA-256, and small ones by their id in git.
fn hash_like(expected: &str, file: &Path) -> Result<String, Box<dyn std::error::Error>> {
    if expected.len() != 64 {
        return Ok(Blob::of(Mode::File, &fs::read(file)?)?.id.to_string());
    }
    let (mut source, mut hasher, mut chunk) = (fs::File::open(file)?, Sha256::new(), vec![0; 1 << 20]);
    while let length @ 1.. = source.read(&mut chunk)? {
        hasher.update(&chunk[..length]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// It is in the hub's own answer, not in that of the store which the hub redirects to.
fn published_hash(hub: &str, mut path: String) -> Result<String, Box<dyn std::error::Error>> {
    for _ in 0..MOST_REDIRECTS {
        let response = http::agent(Duration::from_secs(60))
            .head(format!("{hub}{path}"))
            .config()
            .max_redirects(0)
            .build()
            .call()?;
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        match header("x-linked-etag").or(header("etag").filter(|_| response.status().is_success())) {
            Some(tag) => return Ok(tag.trim_start_matches("W/").trim_matches('"').to_owned()),
            None => {
                path = header("location")
                    .filter(|location| location.starts_with('/'))
                    .ok_or("the hub gives no hash for it")?
                    .to_owned()
            }
        }
    }
    Err("too many redirects".into())
}
