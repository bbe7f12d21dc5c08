//! Line records, and what a debugger is told at each.
//!
//! While code is written, an `Item::Line` holds the index of a `Mark`: one for each statement, and one for each
//! rule, since a tree may come from several lines. `Marker::finish` then drops those that say nothing new, and
//! turns the others into the numbers of the function's own points.
//!
//! Invariant: no stage lets a line record change the instructions.

use crate::trees::{Action, Area, Body, Lifetime, NodeKind, Statements, Tree, Variable};
use rustc_hash::FxHashMap;
use tilecc_debug_info::{self as info, Base, Located, Note, Notes, Place, Point, Role};
use tilecc_ir::{Binding, BindingKind, Block, Inlined, Location, Module, SecondaryMap, Symbol};
use tilecc_machine::grammar::Operator;
use tilecc_syntax::Item;

/// Beyond this many bindings a function's variables are not followed, as each statement looks at them all.
const MOST_FOLLOWED: usize = 4000;

/// What a body was in the source.
#[derive(Default)]
pub struct Origins {
    pub watched: Vec<(Binding, Held)>,
    pub inlined: Vec<Inlined>,
    pub locations: SecondaryMap<Tree, Location>,
}

/// Lifetimes here are those of single values, from before coalescing.
#[derive(Clone)]
pub enum Held {
    Constant(u64),
    Address(Area, i64),
    Variable(Variable, Lifetime),
    /// With its offset and size.
    Cell(i64, u8, Lifetime),
}

#[derive(Clone, Copy)]
struct Mark {
    location: Location,
    role: Role,
    places: u32,
}

pub struct Marker {
    pub origins: Origins,
    start: Location,
    /// How many statements of the entry block belong to the prologue.
    prologue: usize,
    marks: Vec<Mark>,
    fixed: Vec<Located>,
    place_sets: FxHashMap<Vec<Located>, u32>,
}

/// A function's notes. Its line records count `points` from 1.
pub struct Described {
    pub function: info::Function,
    pub points: Vec<Point>,
}

impl Marker {
    pub fn new(body: &mut Body, start: Location, is_optimized: bool) -> Marker {
        let stores_parameter = |action: &Action| {
            let mut reads = false;
            action.trees().iter().for_each(|&tree| body.for_each_read(tree, &mut |_| reads = true));
            reads
                && !matches!(action, Action::Call(_))
                && !action.trees().iter().any(|&tree| loads(body, tree))
        };
        let prologue = body.blocks[Block::ENTRY].statements.iter().take_while(|statement| {
            statement.location.line == 0
                || (!is_optimized && statement.location == start && stores_parameter(&statement.action))
        });
        Marker {
            prologue: prologue.count(),
            origins: body.origins.take().map_or_else(Origins::default, |origins| *origins),
            start,
            marks: Vec::new(),
            fixed: Vec::new(),
            place_sets: [(Vec::new(), 0)].into_iter().collect(),
        }
    }

    /// `offset` says how far an address in the frame lies from the stack pointer on entry.
    pub fn fix_frame(&mut self, offset: impl Fn(Area, i64) -> i64) {
        let fixed = self.origins.watched.iter().filter_map(|(binding, held)| match *held {
            Held::Constant(number) => Some(located(binding, Place::Constant(number), false)),
            Held::Address(area, at) => {
                Some(located(binding, Place::Address(Base::Frame, offset(area, at)), false))
            }
            _ => None,
        });
        self.fixed = fixed.collect();
    }

    /// The record for a block's statement, or past those for its exit. `find` gives a variable's place, and
    /// whether the statement may take that from it while it is live.
    pub fn statement(
        &mut self,
        block: Block,
        data: &Statements,
        index: usize,
        find: impl Fn(Variable) -> Option<(Place, bool)>,
    ) -> Option<Item> {
        if block == Block::ENTRY && index < self.prologue {
            return None;
        }
        // A block must say where it is from its first instruction on, as any other may come to lie before it.
        let rest = data.statements[index..].iter().map(|statement| statement.location).chain([data.location]);
        let location =
            rest.take(if index == 0 { usize::MAX } else { 1 }).find(|location| location.line != 0)?;
        let statement = data.statements.get(index);
        let position = statement.map_or(data.end, |statement| statement.position);
        let is_call = matches!(statement.map(|statement| &statement.action), Some(Action::Call(_)));
        let mut places = Vec::new();
        for (binding, held) in self.origins.watched.iter().take(MOST_FOLLOWED) {
            let (Held::Variable(_, lifetime) | Held::Cell(.., lifetime)) = held else { continue };
            let Some(since) = lifetime.start_of(position) else { continue };
            let found = match *held {
                Held::Variable(variable, _) => find(variable),
                Held::Cell(offset, size, _) => Some((Place::Memory(Base::Cells, offset, size), false)),
                _ => None,
            };
            let is_lost = is_call && !lifetime.contains(position + 2);
            places
                .extend(found.map(|(place, is_brief)| (located(binding, place, is_brief || is_lost), since)));
        }
        // Of two live values of one variable, the later has replaced the other.
        places.sort_by_key(|(place, since)| (place.scope, place.variable, std::cmp::Reverse(*since)));
        places.dedup_by_key(|(place, _)| (place.scope, place.variable));
        let next = self.place_sets.len() as u32;
        let places =
            *self.place_sets.entry(places.into_iter().map(|entry| entry.0).collect()).or_insert(next);
        Some(self.mark(Mark { location, role: Role::Statement, places }))
    }

    /// The record for a part of a statement. With no line, it goes back to the statement's own.
    pub fn part(&mut self, location: Location) -> Item {
        self.mark(Mark { location, role: Role::Part, places: 0 })
    }

    fn mark(&mut self, mark: Mark) -> Item {
        self.marks.push(mark);
        Item::Line { file: mark.location.file, line: mark.location.line, note: self.marks.len() as u32 - 1 }
    }

    pub fn finish(self, items: &mut Vec<Item>, module: &Module, own: &Symbol) -> Described {
        let mut statement = Mark { location: self.start, role: Role::Prologue, places: 0 };
        let (mut waiting, mut written) = (Some(statement), None::<Mark>);
        let (mut points, mut numbers) = (Vec::new(), FxHashMap::default());
        for item in std::mem::take(items) {
            if let Item::Line { note, .. } = item {
                let mark = self.marks[note as usize];
                if mark.role == Role::Statement {
                    (statement, waiting) = (mark, Some(mark));
                } else if statement.role == Role::Statement {
                    let location = if mark.location.line == 0 { statement.location } else { mark.location };
                    let role = waiting.map_or(Role::Part, |waiting| waiting.role);
                    waiting = Some(Mark { location, role, ..statement });
                }
                continue;
            }
            let is_new = |mark: &Mark| {
                written.is_none_or(|old| mark.role == Role::Statement || old.location != mark.location)
            };
            let is_code = !matches!(item, Item::Label(_) | Item::Comment(_));
            if let Some(mark @ Mark { location, role, places }) = waiting.take_if(|_| is_code).filter(is_new)
            {
                let point = Point { function: 0, scope: location.scope, places, role };
                let note = *numbers.entry(point).or_insert_with(|| {
                    points.push(point);
                    points.len() as u32
                });
                items.push(Item::Line { file: location.file, line: location.line, note });
                written = Some(mark);
            }
            items.push(item);
        }
        let scope = |symbol: &Symbol, call: Option<Location>| info::Scope {
            name: symbol.name.clone(),
            declaration: symbol.declaration,
            call: call.map(|Location { scope, file, line }| info::Call { scope, file, line }),
        };
        let inlined =
            self.origins.inlined.iter().map(|site| scope(&module.symbols[site.callee], Some(site.call)));
        let mut place_sets = vec![Vec::new(); self.place_sets.len()];
        self.place_sets.into_iter().for_each(|(set, index)| place_sets[index as usize] = set);
        let scopes = [scope(own, None)].into_iter().chain(inlined).collect();
        Described { function: info::Function { scopes, fixed: self.fixed, place_sets }, points }
    }
}

impl Described {
    /// Makes the function the last of a unit's, and returns its number there.
    pub fn append_to(self, notes: &mut Notes, items: &mut [Item]) -> u32 {
        for item in items {
            if let Item::Line { note, .. } = item {
                *note += notes.notes.len() as u32;
            }
        }
        let function = notes.functions.len() as u32;
        notes.notes.extend(self.points.into_iter().map(|point| Note::Code(Point { function, ..point })));
        notes.functions.push(self.function);
        function
    }
}

/// The record that tells the address of what belongs to a symbol.
pub fn mark_data(notes: &mut Option<Notes>, symbol: &Symbol, note: Option<Note>) -> Option<Item> {
    let notes = &mut notes.as_mut()?.notes;
    notes.push(note?);
    Some(Item::Line { file: symbol.location.file, line: symbol.location.line, note: notes.len() as u32 })
}

fn located(binding: &Binding, place: Place, is_brief: bool) -> Located {
    let is_address = binding.kind == BindingKind::Address;
    Located { scope: binding.scope, variable: binding.variable, place, is_address, is_brief }
}

fn loads(body: &Body, tree: Tree) -> bool {
    matches!(body.nodes[tree].kind, NodeKind::Unary(Operator::Load, _))
        || body.children(tree).any(|child| loads(body, child))
}
