//! A Mini-Python source on its way to the IR.

use super::compile::{Compiler, Log, Result};
use std::path::Path;
use tilecc_ir::Module;
use tilecc_opt::Level;

impl Compiler<'_> {
    pub fn lower_python(&self, path: &Path, bytes: &[u8], log: &mut Log) -> Result<Module> {
        let settings = self.settings;
        let parsed = tilecc_python::parse(&path.to_string_lossy(), bytes).map_err(|error| vec![error])?;
        if settings.dumps("tokens") {
            log.dumps += &parsed.dump_tokens();
        }
        let program = parsed.check()?;
        if settings.dumps("ast") {
            log.dumps += &program.dump(settings.optimizer.dump_function.as_deref());
        }
        let for_speed = matches!(settings.optimizer.level, Level::Two | Level::Three);
        let options = tilecc_python::Options { for_speed, describe: settings.shows_origins() };
        let module = program.lower(&self.machine.layout_for(settings.environment), options);
        Ok(self.lowered(module, log))
    }
}
