//! Dependency rules for `make`.

use super::settings::DependencyRule;
use std::path::Path;
use tilecc_c::Dependency;

pub fn escape(name: &str) -> String {
    name.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ").replace('\t', "\\\t").replace(':', "\\:")
}

pub fn text(rule: &DependencyRule, object: &Path, source: &Path, dependencies: &[Dependency]) -> String {
    let name = |path: &Path| escape(&path.to_string_lossy());
    let headers: Vec<String> = dependencies
        .iter()
        .filter(|header| rule.system_headers || !header.system)
        .map(|header| name(&header.path))
        .collect();
    let targets = if rule.targets.is_empty() { name(object) } else { rule.targets.join(" ") };
    let mut text = format!("{targets}: {}", name(source));
    text.extend(headers.iter().map(|header| format!(" \\\n {header}")));
    text.push('\n');
    text.extend(headers.iter().filter(|_| rule.phony_targets).map(|header| format!("{header}:\n")));
    text
}
