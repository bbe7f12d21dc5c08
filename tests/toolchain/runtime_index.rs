//! The build's scan of the runtime library against what the compiler finds there.

use std::path::Path;
use tilecc_ir::Linkage;
use tilecc_machine::Environment;
use tilecc_targets::{MACHINES, runtime};

#[test]
fn each_public_name_leads_to_its_file() {
    let mut options = tilecc_c::Options::default();
    options.warnings.apply("all");
    for (machine, environment) in
        MACHINES.iter().flat_map(|machine| [Environment::Hosted, Environment::Bare].map(|it| (machine, it)))
    {
        let layout = machine.layout_for(environment);
        for path in runtime::paths().filter(|path| path.ends_with(".c")) {
            let (name, source) = (format!("<tilecc/lib/{path}>"), runtime::file(path).unwrap().into());
            let tokens = tilecc_c::preprocess(
                Path::new(&name),
                source,
                &layout,
                &options,
                &tilecc::driver::DiskAndRuntime,
            );
            let (module, diagnostics) = tokens.check().lower();
            assert_eq!(diagnostics, [], "{path} on {}", machine.name);
            for symbol in module.unwrap().symbols.values() {
                if symbol.is_defined() && !matches!(symbol.linkage, Linkage::Internal | Linkage::InlineOnly) {
                    assert_eq!(runtime::defining(&symbol.name), Some(path), "{}", symbol.name);
                }
            }
        }
    }
}
