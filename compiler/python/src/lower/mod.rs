//! From typed trees to the IR.
//!
//! Each version of a function becomes one function of the module. A value is its bits and its tag, and
//! the tag is a constant where the type has one kind. Tests of tags fold as they are made, so one piece
//! of code here serves known and unknown types. Variables get frame slots, which the optimizer promotes.

mod call;
mod compare;
mod describe;
mod expression;
mod layout;
mod list;
mod loops;
mod operand;
mod roots;
mod statement;

use crate::Options;
use crate::infer::Version;
use crate::kinds::Kinds;
use crate::tree::Function;
use layout::Layout;
use operand::Join;
use roots::Roots;
use rustc_hash::FxHashMap;
use tilecc_ir::{self as ir, Block, Builder, Definition, Linkage, Location, Symbol, SymbolId, Value};
use tilecc_machine::DataLayout;

/// What the functions of a program share.
struct Unit {
    module: ir::Module,
    /// The library's routines and variables.
    imports: FxHashMap<&'static str, SymbolId>,
    constants: FxHashMap<Vec<u8>, SymbolId>,
    /// Where a function whose result is of mixed type leaves the tag.
    result_tag: SymbolId,
    /// One for each version so far.
    callees: Vec<Callee>,
    /// Whether there is room for a second copy of small loops.
    peels: bool,
}

#[derive(Clone, Copy)]
struct Callee {
    symbol: SymbolId,
    allocates: bool,
    /// A generous guess at the bytes of stack that a call takes, if it does not recurse.
    stack: u64,
}

/// One function on its way.
struct Body<'a> {
    unit: &'a mut Unit,
    layout: Layout,
    versions: &'a [Version],
    version: &'a Version,
    function: &'a Function,
    symbol: SymbolId,
    code: Builder<'a>,
    homes: Vec<Home>,
    roots: Roots,
    /// The block that reports each error, by line and cause.
    failures: FxHashMap<(u32, String), Block>,
    /// Where a tail call of the function itself goes, and the address of the count of such calls.
    again: Block,
    rounds: Value,
    /// The slot whose address stands for the stack pointer.
    stack_mark: Option<ir::Slot>,
    exit: Join,
    /// How many values wait while another is computed, and the most that ever do.
    pending: usize,
    most_pending: usize,
}

/// Where a variable lives.
#[derive(Clone, Copy)]
struct Home {
    /// All that any read of it may find.
    kinds: Kinds,
    tag: Value,
    bits: Value,
    /// If it is appended to, its claim to extend its value in place. See `append.c`.
    claim: Option<Value>,
}

pub fn lower(
    file: &str,
    functions: &[Function],
    versions: &[Version],
    data: &DataLayout,
    options: Options,
) -> ir::Module {
    let layout = Layout::new(data);
    let mut module = ir::Module::new(layout.word, layout.big_endian);
    module.files.push(file.into());
    module.declarations.extend(options.describe.then(Default::default));
    let size = layout.word_size();
    let result_tag = module.symbols.push(Symbol {
        name: "__py_result_tag".into(),
        linkage: Linkage::Internal,
        definition: Definition::Data(ir::Data { size, align: size as u32, ..ir::Data::default() }),
        ..Symbol::default()
    });
    let mut unit = Unit {
        module,
        imports: FxHashMap::default(),
        constants: FxHashMap::default(),
        result_tag,
        callees: Vec::new(),
        peels: options.for_speed && layout.word > ir::Type::I16,
    };
    for version in versions {
        let (function, is_main) = (&functions[version.function], version.function == functions.len() - 1);
        let symbol = unit.module.symbols.push(Symbol {
            name: function.name.clone(),
            linkage: if is_main { Linkage::External } else { Linkage::Internal },
            attributes: ir::Attributes { no_builtin: true, ..ir::Attributes::default() },
            location: Location::new(0, function.span.line),
            ..Symbol::default()
        });
        let mut signature = call::signature(layout, version);
        if is_main {
            signature.result = Some(ir::Passing::Scalar { ty: layout.int, signed: true });
        }
        let mut made = ir::Function::new(signature, layout.word);
        let mut code = Builder::new(&mut made, Block::ENTRY);
        let roots = Roots::new(&mut code, function, version, &unit.callees);
        let body = Body {
            homes: statement::homes(&mut code, layout, function, version),
            again: code.add_block(),
            rounds: operand::slot(&mut code, layout.word),
            exit: Join::new(&mut code, version.result.kinds),
            unit: &mut unit,
            failures: FxHashMap::default(),
            stack_mark: None,
            pending: 0,
            most_pending: 0,
            layout,
            versions,
            version,
            function,
            symbol,
            code,
            roots,
        };
        let callee = body.define(is_main.then_some(file));
        made.compact();
        unit.module.symbols[symbol].definition = Definition::Function(Box::new(made));
        unit.callees.push(callee);
    }
    unit.module
}

impl Body<'_> {
    /// The top level is given the name of its file.
    fn define(mut self, file: Option<&str>) -> Callee {
        let (function, start) = (self.function, self.code.add_block());
        self.code.location.line = function.span.line;
        self.code.block = start;
        self.receive_parameters();
        self.code.jump(self.again);
        self.code.block = self.again;
        self.unset_variables();
        if self.block(&function.body, true) {
            let none = self.literal(Kinds::NONE, 0);
            self.leave(none);
        }
        let result = self.gather(self.exit.clone());
        self.unlink_roots();
        match file {
            Some(_) => {
                let status = self.code.integer(self.layout.int, 0);
                self.code.terminate(ir::Terminator::Return(Some(status)));
            }
            None => self.give_result(result),
        }

        let deepest = self.version.callees.values().map(|&callee| self.unit.callees[callee].stack).max();
        let values = (self.homes.len() + self.most_pending + 2) as u64;
        let stack = values * (8 + self.layout.word_size()) + self.roots_size() + deepest.unwrap_or(0);
        self.code.location.line = function.span.line;
        self.code.block = Block::ENTRY;
        if let Some(file) = file {
            let arguments = [self.c_string(file), self.word(stack.min(self.layout.word.mask() as u64))];
            self.runtime("__py_start", &arguments, None);
        }
        self.link_roots();
        self.code.jump(start);
        self.describe();
        Callee { symbol: self.symbol, allocates: self.allocates(0..function.expressions.len()), stack }
    }

    fn import(&mut self, name: &'static str) -> Value {
        let Unit { module, imports, .. } = self.unit;
        let declare = || module.symbols.push(Symbol { name: name.into(), ..Symbol::default() });
        self.code.global(*imports.entry(name).or_insert_with(declare), 0)
    }

    /// Calls a routine of the library. Without a result, the value is undefined.
    fn runtime(&mut self, name: &'static str, arguments: &[Value], result: Option<ir::Type>) -> Value {
        let signature = ir::Signature {
            params: arguments.iter().map(|&argument| ir::Passing::unsigned(self.code.ty(argument))).collect(),
            result: result.map(ir::Passing::unsigned),
            variadic: None,
        };
        let callee = self.import(name);
        let result = self.code.call(callee, signature, arguments.into());
        result.unwrap_or_else(|| self.code.undefined(self.layout.word))
    }

    /// The address of constant bytes.
    fn constant(&mut self, bytes: Vec<u8>) -> Value {
        let (Unit { module, constants, .. }, align) = (&mut *self.unit, self.layout.unit as u32);
        let symbol = *constants.entry(bytes).or_insert_with_key(|bytes| {
            let (size, bytes) = (bytes.len() as u64, bytes.clone());
            let data = ir::Data { size, align, constant: true, bytes, relocations: Vec::new() };
            let definition = Definition::Data(data);
            module.symbols.push(Symbol { linkage: Linkage::Internal, definition, ..Symbol::default() })
        });
        self.code.global(symbol, 0)
    }

    fn c_string(&mut self, text: &str) -> Value {
        self.constant([text.as_bytes(), b"\0"].concat())
    }

    fn word(&mut self, number: u64) -> Value {
        self.code.constant(self.layout.word, number.into())
    }

    /// The current line, as the library's routines take it.
    fn line(&mut self) -> Value {
        self.word(self.code.location.line.into())
    }
}
