//! Declarations of what a unit defines, for a header. Old-style definitions get prototypes.

use crate::names::{Name, Names};
use crate::source::Sources;
use crate::tree::{Definition, Global, Unit};

pub fn text(unit: &Unit, names: &Names, sources: &Sources) -> String {
    let is_in_function = |global: &Global| {
        unit.functions
            .values()
            .any(|own| unit.globals[own.global].position < global.position && global.position < own.end)
    };
    let mut globals: Vec<&Global> = unit.globals.values().collect();
    globals.retain(|global| {
        !matches!(global.definition, Definition::None)
            && global.name != Name::EMPTY
            && !sources.location(global.position).system
            && (global.external || !is_in_function(global))
    });
    globals.sort_by_key(|global| global.position);
    let declaration = |global: &Global| {
        let name = names.text(global.name).into_owned();
        let spelled = match global.definition {
            Definition::Function(id) => {
                let function = &unit.functions[id];
                let parameters = function.parameters.iter().map(|&local| unit.locals[local].ty.unqualified());
                let mut list: Vec<String> = parameters.map(|ty| unit.types.spell(ty, names)).collect();
                list.extend(function.variadic.then(|| "...".into()));
                let list = if list.is_empty() { "void".into() } else { list.join(", ") };
                unit.types.spell_declaration(function.result, format!("{name}({list})"), names)
            }
            _ => unit.types.spell_declaration(global.ty, name, names),
        };
        format!("{} {spelled};\n", if global.external { "extern" } else { "static" })
    };
    globals.into_iter().map(declaration).collect()
}
