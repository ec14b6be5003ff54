//! Records the Cargo profile, so that benchmarks can refuse all but a release build.

use std::{env, path::PathBuf};

fn main() {
    // Cargo's PROFILE says "release" for any profile that inherits from it. The output folder,
    // <target>/<profile>/build/<crate>/out, has the real name.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let profile = out.ancestors().nth(3).and_then(|dir| dir.file_name());
    let profile = profile.map_or("unknown".into(), |name| name.to_string_lossy());
    println!("cargo::rustc-env=BUILD_PROFILE={profile}");
    println!("cargo::rerun-if-changed=build.rs");
}
