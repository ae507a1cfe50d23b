//! Installs lavapipe, Mesa's software Vulkan driver.

use crate::process::{Result, fail, run};
use std::process::Command;

/// Each package manager, and the shell command that installs the driver and the loader with it.
const RECIPES: [(&str, &str); 5] = [
    ("apt-get", "apt-get update && apt-get install -y mesa-vulkan-drivers libvulkan1"),
    ("dnf", "dnf install -y mesa-vulkan-drivers vulkan-loader"),
    ("pacman", "pacman -S --needed --noconfirm vulkan-swrast vulkan-icd-loader"),
    ("zypper", "zypper install -y libvulkan_lvp libvulkan1"),
    ("apk", "apk add mesa-vulkan-swrast vulkan-loader"),
];

/// Installs the driver if that needs no password, and otherwise prints the command.
pub(crate) fn install() -> Result {
    let known = RECIPES.iter().find(|(manager, _)| succeeds(&format!("command -v {manager}")));
    let Some((_, recipe)) = known else {
        return fail("install a GPU driver, or Mesa's software Vulkan driver (lavapipe)");
    };
    let as_root = format!("sudo sh -c '{recipe}'");
    let script = if succeeds("test $(id -u) = 0") {
        recipe
    } else if succeeds("sudo -n true") {
        as_root.as_str()
    } else {
        return fail(&format!(
            "install Mesa's software Vulkan driver, and try again:\n  {as_root}"
        ));
    };
    eprintln!("Installing Mesa's software Vulkan driver: {script}");
    run(&mut shell(script))
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).env("DEBIAN_FRONTEND", "noninteractive");
    command
}

fn succeeds(script: &str) -> bool {
    shell(script).output().is_ok_and(|output| output.status.success())
}
