//! The entries for functions, inlined calls, blocks and variables.

use super::Writer;
use gimli::Register;
use gimli::write::{Address, AttributeValue, Expression, Location, LocationList, UnitEntryId};
use rustc_hash::FxHashMap;
use std::ops::Range;
use tilecc_debug_info::{Base, DeclarationId, Kind, Located, Note, Place, Role, Scope};
use tilecc_linker::Symbol;

/// Where a variable of some scope is, by its index there.
type Places = FxHashMap<(u32, u32), Vec<(Range<u64>, Located)>>;

impl<'a> Writer<'a> {
    /// Gives an entry the place, the linkage and the type of a declaration.
    fn declared(&mut self, entry: UnitEntryId, id: DeclarationId) {
        let declaration = self.notes.declaration(id);
        let file = self.file(&declaration.file);
        self.set(entry, gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        self.set_number(entry, gimli::DW_AT_decl_line, declaration.own.lines.0);
        if declaration.is_external {
            self.set(entry, gimli::DW_AT_external, AttributeValue::FlagPresent);
        }
        match self.notes.sources[id.source as usize].types[declaration.own.ty as usize].kind {
            Kind::Function(result) => self.set_type(entry, id.source, result),
            _ => self.set_type(entry, id.source, declaration.own.ty),
        }
    }

    pub(super) fn describe_data(&mut self, object: u32) {
        for row in self.program.image.data_lines.iter().filter(|row| row.object == object) {
            let Some(Note::Data(id)) = self.program.note(row) else { continue };
            let entry =
                self.add(self.unit.root(), gimli::DW_TAG_variable, &self.notes.declaration(id).own.name);
            let mut address = Expression::new();
            address.op_addr(Address::Constant(row.address));
            self.declared(entry, id);
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(address));
        }
    }

    pub(super) fn describe_function(&mut self, symbol: &Symbol) {
        let (program, end) = (self.program, symbol.address + symbol.size);
        let rows = &program.image.lines[program.rows_of(symbol)];
        let Some(first) = rows.first().and_then(|row| program.noted(row)) else { return };
        let (function, cells) = (first.function, program.cells(&first).unwrap_or(0));
        // Each scope's stretches of code, with the line that it is on in each.
        let (mut stretches, mut places) = (vec![Vec::new(); function.scopes.len()], Places::default());
        for (row, end) in rows.iter().zip(rows.iter().skip(1).map(|row| row.address).chain([end])) {
            let Some(noted) = program
                .noted(row)
                .filter(|noted| std::ptr::eq(noted.function, function) && row.address < end)
            else {
                continue;
            };
            let mut line = row.line;
            for scope in function.around(noted.point.scope) {
                stretches[scope as usize].push((row.address..end, line));
                line = function.scopes[scope as usize].call.map_or(0, |call| call.line);
            }
            for &located in &function.place_sets[noted.point.places as usize] {
                if located.is_brief && noted.point.role != Role::Statement {
                    continue;
                }
                let list = places.entry((located.scope, located.variable)).or_default();
                let goes_on = list.pop_if(|last| last.0.end == row.address && last.1 == located);
                list.push((
                    goes_on.map_or(row.address, |last| last.0.start)..if located.is_brief {
                        row.address + 1
                    } else {
                        end
                    },
                    located,
                ));
            }
        }
        places.extend(
            function.fixed.iter().map(|&fixed| ((fixed.scope, fixed.variable), vec![(0..u64::MAX, fixed)])),
        );

        // For each scope, its entry and then its blocks, each with the lines that it spans.
        let mut entries: Vec<Vec<(UnitEntryId, (u32, u32))>> = Vec::new();
        for ((scope, stretches), number) in function.scopes.iter().zip(&stretches).zip(0..) {
            let entry = match scope.call {
                None => self.subprogram(scope, symbol),
                Some(_) if stretches.is_empty() => {
                    entries.push(Vec::new());
                    continue;
                }
                Some(call) => {
                    let mut around = entries[call.scope as usize]
                        .iter()
                        .filter(|block| (block.1.0..=block.1.1).contains(&call.line));
                    let entry = self
                        .inlined_call(around.next_back().map_or(self.unit.root(), |block| block.0), scope);
                    let file = self.file(&self.notes.files[call.file as usize]);
                    self.set(entry, gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
                    self.set_number(entry, gimli::DW_AT_call_line, call.line);
                    self.set_ranges(entry, stretches.iter().map(|stretch| stretch.0.clone()));
                    entry
                }
            };
            let location = |this: &mut Self, entry, variable: u32, size| {
                this.set_location(
                    entry,
                    places.get(&(number, variable)).map_or(&[], Vec::as_slice),
                    size,
                    cells,
                )
            };
            let blocks = scope.declaration.map(|id| self.variables(entry, id, stretches, location));
            entries.push([(entry, (0, u32::MAX))].into_iter().chain(blocks.into_iter().flatten()).collect());
        }
    }

    fn subprogram(&mut self, scope: &Scope, symbol: &Symbol) -> UnitEntryId {
        let (entry, mut base) =
            (self.add(self.unit.root(), gimli::DW_TAG_subprogram, &scope.name), Expression::new());
        base.op(gimli::DW_OP_call_frame_cfa);
        self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(symbol.address)));
        self.set_number(entry, gimli::DW_AT_high_pc, symbol.size);
        self.set(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(base));
        scope.declaration.into_iter().for_each(|id| self.declared(entry, id));
        entry
    }

    fn inlined_call(&mut self, parent: UnitEntryId, scope: &'a Scope) -> UnitEntryId {
        let key = (&*scope.name, scope.declaration);
        let origin = self.inlined.get(&key).copied().unwrap_or_else(|| {
            let origin = self.add(self.unit.root(), gimli::DW_TAG_subprogram, &scope.name);
            self.set(origin, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            scope.declaration.into_iter().for_each(|id| self.declared(origin, id));
            *self.inlined.entry(key).or_insert(origin)
        });
        let entry = self.add(parent, gimli::DW_TAG_inlined_subroutine, "");
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        entry
    }

    /// A variable whose scope ends before its function does opens a block. Returns those, with their lines.
    fn variables(
        &mut self,
        function: UnitEntryId,
        id: DeclarationId,
        stretches: &[(Range<u64>, u32)],
        location: impl Fn(&mut Self, UnitEntryId, u32, u64),
    ) -> Vec<(UnitEntryId, (u32, u32))> {
        let (declaration, types) =
            (self.notes.declaration(id), &self.notes.sources[id.source as usize].types);
        let (mut open, mut blocks) = (Vec::<(UnitEntryId, u32)>::new(), Vec::new());
        for (variable, index) in declaration.variables.iter().zip(0..) {
            let (is_parameter, (first, last)) = (index < declaration.parameters, variable.lines);
            while open.pop_if(|block| block.1 < last).is_some() {}
            let (mut parent, end) = open.last().copied().unwrap_or((function, declaration.own.lines.1));
            if last < end && !is_parameter {
                let mut inside =
                    stretches.iter().filter(|stretch| (first..=last).contains(&stretch.1)).peekable();
                if inside.peek().is_none() {
                    continue;
                }
                parent = self.add(parent, gimli::DW_TAG_lexical_block, "");
                self.set_ranges(parent, inside.map(|stretch| stretch.0.clone()));
                open.push((parent, last));
                blocks.push((parent, (first, last)));
            }
            let tag = if is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
            let entry = self.add(parent, tag, &variable.name);
            self.set_number(entry, gimli::DW_AT_decl_line, first);
            self.set_type(entry, id.source, variable.ty);
            location(self, entry, index, types[variable.ty as usize].size);
        }
        blocks
    }

    fn set_location(&mut self, entry: UnitEntryId, places: &[(Range<u64>, Located)], size: u64, cells: u64) {
        let location = match places {
            [] => return,
            [(Range { end: u64::MAX, .. }, fixed)] => {
                AttributeValue::Exprloc(self.expression(fixed, size, cells))
            }
            _ => {
                let location = |(range, located): &(Range<u64>, Located)| Location::OffsetPair {
                    begin: range.start,
                    end: range.end,
                    data: self.expression(located, size, cells),
                };
                let list = LocationList(places.iter().map(location).collect());
                AttributeValue::LocationListRef(self.unit.locations.add(list))
            }
        };
        self.set(entry, gimli::DW_AT_location, location);
    }

    fn expression(&self, located: &Located, size: u64, cells: u64) -> Expression {
        let mut expression = Expression::new();
        let address = |expression: &mut Expression, base, offset: i64| match base {
            Base::Frame => expression.op_fbreg(offset - self.model.popped() as i64),
            Base::Zero => expression.op_addr(Address::Constant(offset as u64)),
            Base::Cells => expression.op_addr(Address::Constant(cells.wrapping_add_signed(offset))),
        };
        match (located.place, located.is_address) {
            (Place::Constant(number), _) => expression.op_constu(number),
            (Place::Address(base, offset), _) => address(&mut expression, base, offset),
            (Place::Register(register), true) => expression.op_breg(Register(register), 0),
            (Place::Register(register), false) => expression.op_reg(Register(register)),
            (Place::Memory(base, offset, held), true) => {
                address(&mut expression, base, offset);
                expression.op_deref_size(held);
            }
            (Place::Memory(base, offset, held), false) => {
                let spare = if self.program.machine.layout.big_endian {
                    u64::from(held).saturating_sub(size)
                } else {
                    0
                };
                address(&mut expression, base, offset + spare as i64);
            }
        }
        if !located.is_address && matches!(located.place, Place::Constant(_) | Place::Address(..)) {
            expression.op(gimli::DW_OP_stack_value);
        }
        expression
    }
}
