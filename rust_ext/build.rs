//! Records the Cargo profile, so that benchmarks can refuse all but a release build, and a tag of
//! the sources, so that a snapshot's exact bytes are only read by the code that wrote them.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    // Cargo's PROFILE says "release" for any profile that inherits from it. The output folder,
    // <target>/<profile>/build/<crate>/out, has the real name.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let profile = out.ancestors().nth(3).and_then(|dir| dir.file_name());
    let profile = profile.map_or("unknown".into(), |name| name.to_string_lossy());
    println!("cargo::rustc-env=BUILD_PROFILE={profile}");

    let mut hasher = crc32fast::Hasher::new();
    for source in ["Cargo.lock", "src"] {
        println!("cargo::rerun-if-changed={source}");
        hash(Path::new(source), &mut hasher);
    }
    println!("cargo::rustc-env=BUILD_TAG={:08x}", hasher.finalize());
}

fn hash(path: &Path, hasher: &mut crc32fast::Hasher) {
    if let Ok(entries) = fs::read_dir(path) {
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.sort();
        paths.iter().for_each(|path| hash(path, hasher));
    } else if path
        .extension()
        .is_some_and(|kind| kind == "rs" || kind == "lock")
    {
        // By line, so that a Windows checkout gets the same tag.
        let text = fs::read_to_string(path).expect("a readable source file");
        text.lines().for_each(|line| hasher.update(line.as_bytes()));
    }
}
