//! Initializers (C17 6.7.9), flattened to steps as the parser reads them.
//!
//! A stack of levels leads from the whole object to the *current* part. A level is opened by a brace,
//! or without one when a value does not fit the current part as a whole or a designator goes into it.

use super::{Checker, Purpose};
use crate::limits;
use crate::literal::{self, Number};
use crate::names::Name;
use crate::source::Position;
use crate::token::{self, Token};
use crate::tree::{Definition, ExprId, ExprKind, Global, Image, Initial};
use crate::types::{FieldId, Kind, Length, Type};
use crate::warning::Warning;
use cranelift_entity::EntityRef;

/// Numbers are packed only after this many elements, and only this many at a time.
const PACK_FROM: u64 = 16;

pub struct Initializing {
    ty: Type,
    levels: Vec<Level>,
    steps: Vec<Initial>,
    /// The end of what has been given a value so far.
    reached: u64,
    /// How many elements the outermost array has been seen to have.
    length: u64,
    /// The GNU ranges `[a ... b]` whose first elements are being read.
    ranges: Vec<Repetition>,
}

struct Level {
    /// What is being filled. The outermost level has the whole object as its only part.
    whole: Initial,
    /// Which part is current.
    index: u64,
    /// Whether `whole` is its own only part, as a scalar in braces is.
    single: bool,
    braced: bool,
}

struct Repetition {
    level: usize,
    first_step: usize,
    stride: u64,
    last_index: u64,
    count: u64,
    /// How many braces were open at the designator.
    braces: usize,
}

impl Initializing {
    pub fn new(ty: Type) -> Initializing {
        let whole = Initial { offset: 0, ty, bits: None, value: None };
        let levels = vec![Level { whole, index: 0, single: true, braced: false }];
        Initializing { ty, levels, steps: Vec::new(), reached: 0, length: 0, ranges: Vec::new() }
    }

    fn top(&mut self) -> &mut Level {
        let last = self.levels.len() - 1;
        &mut self.levels[last]
    }

    fn braces(&self) -> usize {
        self.levels.iter().filter(|level| level.braced).count()
    }

    /// Goes back to the innermost level in braces, where a designator starts.
    pub fn leave_unbraced(&mut self) {
        let innermost = self.levels.iter().rposition(|level| level.braced).unwrap_or(0);
        self.levels.truncate(innermost + 1);
    }

    fn descend(&mut self, whole: Initial, single: bool, braced: bool) {
        self.levels.push(Level { whole, index: 0, single, braced });
    }
}

impl Checker<'_> {
    /// The current part of the innermost level, unless that level is full.
    fn current_part(&self, state: &mut Initializing) -> Option<Initial> {
        let (types, &mut Level { whole, index, single, .. }) = (&self.unit.types, state.top());
        let element =
            |ty: Type| Initial { offset: whole.offset + index * types.size(ty), ty, bits: None, value: None };
        match types.kind(whole.ty) {
            Kind::Error => Some(whole),
            _ if single => (index == 0).then_some(whole),
            Kind::Array(_, Length::Known(count)) if index >= count => None,
            Kind::Array(ty, _) => Some(element(ty)),
            Kind::Vector(ty, count) => (index < count.into()).then(|| element(ty)),
            Kind::Record(id) => types.records[id].fields.clone().nth(index as usize).map(|field| {
                let field = types.fields[FieldId::new(field)];
                Initial { offset: whole.offset + field.offset, ty: field.ty, bits: field.bits, value: None }
            }),
            _ => None,
        }
    }

    /// The part that the next value goes to, after leaving the levels without braces that are full.
    fn next_part(&mut self, state: &mut Initializing, position: Position) -> Initial {
        loop {
            if let Some(part) = self.current_part(state) {
                return part;
            }
            if state.top().braced || state.levels.len() == 1 {
                self.report.warn(
                    Warning::ExcessInitializers,
                    position,
                    "there are more initializers than places for them",
                );
                return Initial { offset: 0, ty: Type::ERROR, bits: None, value: None };
            }
            state.levels.pop();
            self.advance_part(state);
        }
    }

    fn advance_part(&self, state: &mut Initializing) {
        let level = state.top();
        let is_union =
            !level.single && self.unit.types.record(level.whole.ty).is_some_and(|record| record.is_union);
        level.index = if is_union { u32::MAX.into() } else { level.index + 1 };
    }

    fn note_length(state: &mut Initializing) {
        if let Some(outermost) = state.levels.get(1).filter(|level| !level.single) {
            state.length = state.length.max(outermost.index + 1);
        }
    }

    fn has_parts(&self, ty: Type) -> bool {
        matches!(self.unit.types.kind(ty), Kind::Array(..) | Kind::Record(_) | Kind::Vector(..))
    }

    pub fn open_brace(&mut self, state: &mut Initializing, position: Position) {
        let part = self.next_part(state, position);
        Self::note_length(state);
        // Braces replace all that earlier initializers gave the part.
        if part.offset < state.reached && part.bits.is_none() && !part.ty.is_error() {
            state.steps.push(part);
        }
        state.descend(part, !self.has_parts(part.ty), true);
    }

    pub fn close_brace(&mut self, state: &mut Initializing) {
        state.leave_unbraced();
        state.levels.pop();
        self.finish_part(state);
    }

    /// Makes the current part the one that the next designator chooses from.
    pub fn enter_designated(&mut self, state: &mut Initializing) {
        let whole = self.current_part(state).unwrap_or(Initial {
            offset: 0,
            ty: Type::ERROR,
            bits: None,
            value: None,
        });
        state.descend(whole, false, false);
    }

    pub fn designate_member(&mut self, state: &mut Initializing, name: Name, position: Position) {
        loop {
            let ty = state.top().whole.ty;
            let (Some(field), Some(record)) =
                (self.find_field(ty, name, position), self.unit.types.record(ty))
            else {
                return state.top().whole.ty = Type::ERROR;
            };
            state.top().index = (field.index() - record.fields.start) as u64;
            if self.unit.types.fields[field].name == name {
                return;
            }
            self.enter_designated(state);
        }
    }

    pub fn designate_elements(&mut self, state: &mut Initializing, first: ExprId, last: Option<ExprId>) {
        let (ty, position) = (state.top().whole.ty, self.position(first));
        let first = self.integer_constant(first).unwrap_or(0);
        let last = last.and_then(|last| self.integer_constant(last)).unwrap_or(first);
        let problem = match self.unit.types.kind(ty) {
            Kind::Error => return,
            Kind::Array(element, length) => {
                let stride = self.unit.types.size(element);
                let count = if let Length::Known(count) = length {
                    count
                } else {
                    limits::OBJECT_BYTES / stride.max(1)
                };
                if 0 <= first && first <= last && last < count.into() {
                    state.top().index = first as u64;
                    let (level, first_step, braces) =
                        (state.levels.len() - 1, state.steps.len(), state.braces());
                    let range = Repetition {
                        level,
                        first_step,
                        stride,
                        last_index: last as u64,
                        count: (last - first) as u64,
                        braces,
                    };
                    return state.ranges.extend((last > first).then_some(range));
                }
                "the index is outside the array"
            }
            _ => "only an array's initializer can have an index",
        };
        self.report.error(position, problem);
        state.top().whole.ty = Type::ERROR;
    }

    /// Whether a value is a string literal that can fill an array of this type.
    fn is_string_for(&self, value: ExprId, ty: Type) -> bool {
        let types = &self.unit.types;
        let (Kind::Array(element, _), Kind::Array(unit, _), ExprKind::Global(id)) =
            (types.kind(ty), types.kind(self.ty(value)), self.unit[value].kind)
        else {
            return false;
        };
        self.unit.globals[id].is_string
            && types.is_integer(element)
            && !types.is_bool(element)
            && types.size(element) == types.size(unit)
    }

    pub fn initial_value(&mut self, state: &mut Initializing, value: ExprId) {
        let position = self.position(value);
        // A string may stand in braces of its own.
        let level = state.top();
        if level.braced && level.index == 0 && self.is_string_for(value, level.whole.ty) {
            level.single = true;
        }
        loop {
            let mut part = self.next_part(state, position);
            let types = &self.unit.types;
            let is_literal = matches!(self.unit[value].kind, ExprKind::Literal(..))
                || matches!(self.unit[value].kind, ExprKind::Global(id) if self.unit.globals[id].name == Name::EMPTY);
            part.value = Some(match types.kind(part.ty) {
                Kind::Error => break,
                Kind::Array(element, length)
                    if self.is_string_for(value, part.ty)
                        || is_literal && types.compatible_unqualified(part.ty, self.ty(value)) =>
                {
                    let count = types.size(self.ty(value)) / types.size(element).max(1);
                    match length {
                        Length::Known(room) if room + 1 < count => self.report.warn(
                            Warning::ExcessInitializers,
                            position,
                            "the string is too long for the array",
                        ),
                        Length::Known(_) => {}
                        _ => {
                            state.length = if part.ty == state.ty { count } else { state.length };
                            part.ty = self.unit.types.array_of(element, count);
                        }
                    }
                    value
                }
                Kind::Array(element, _)
                    if types.is_integer(element)
                        && types.is_array(self.ty(value))
                        && self.string_bytes(value).is_some() =>
                {
                    self.fault(
                        position,
                        format!("this string cannot initialize an array of `{}`", self.spell(element)),
                    );
                    break;
                }
                Kind::Array(..) if state.levels.len() == 1 => {
                    self.wrong_type(value, "an array needs a list in braces or a fitting string");
                    state.ty = Type::ERROR;
                    break;
                }
                _ if self.has_parts(part.ty)
                    && state.levels.len() > 1
                    && (types.is_array(part.ty)
                        || !types.compatible_unqualified(part.ty, self.ty(value))) =>
                {
                    // An endless array of empty elements would never take the value.
                    if types.size(part.ty) == 0 && types.is_complete(part.ty) {
                        self.report.warn(
                            Warning::ExcessInitializers,
                            position,
                            "this initializes a part that has no room",
                        );
                        break;
                    }
                    state.descend(part, false, false);
                    continue;
                }
                _ => self.assignable(value, part.ty, Purpose::Initialization),
            });
            state.reached = state.reached.max(part.offset + self.unit.types.size(part.ty));
            state.steps.push(part);
            break;
        }
        Self::note_length(state);
        self.finish_part(state);
    }

    /// Takes a long run of `number ,` for an array of integers as one step, so that embedded data costs
    /// no tree for each element. Returns how many tokens that was.
    pub fn pack_numbers(&mut self, state: &mut Initializing, tokens: &[Token]) -> usize {
        let (types, &mut Level { whole, index, single, braced }) = (&self.unit.types, state.top());
        let Kind::Array(element, length) = types.kind(whole.ty) else { return 0 };
        let Some(integer) = types.integer(element).filter(|_| !types.is_bool(element)) else { return 0 };
        if index < PACK_FROM || single || !braced || !state.ranges.is_empty() {
            return 0;
        }
        let (size, room) = (
            types.size(element),
            if let Length::Known(count) = length { count.saturating_sub(index) } else { u64::MAX },
        );
        let value = |pair: &[Token]| {
            let is_plain = pair[0].kind == token::Kind::Number && pair[1].kind == token::Kind::Comma;
            match is_plain.then(|| literal::number(self.names.bytes(pair[0].name), &types.layout))? {
                // What would be warned of goes the long way.
                Ok((Number::Integer(number), false)) if i64::try_from(number.value).is_ok() => {
                    Some(u128::from(number.value)).filter(|&bits| bits <= integer.ir().mask())
                }
                _ => None,
            }
        };
        let (mut image, mut count) = (Image::default(), 0);
        for bits in tokens.chunks_exact(2).take(room as usize).map_while(value) {
            image.write(count * size, size, bits, types.layout.big_endian);
            count += 1;
        }
        if count < PACK_FROM {
            return 0;
        }
        let (ty, position) = (self.unit.types.array_of(element, count), tokens[0].position);
        let id = self.unit.globals.push(Global {
            ty,
            position,
            definition: Definition::Data(image),
            is_string: true,
            ..Global::default()
        });
        let (offset, value) = (whole.offset + index * size, self.node(ExprKind::Global(id), ty, position));
        state.steps.push(Initial { offset, ty, bits: None, value: Some(value) });
        state.reached = state.reached.max(offset + count * size);
        state.top().index += count - 1;
        Self::note_length(state);
        self.advance_part(state);
        2 * count as usize
    }

    fn finish_part(&mut self, state: &mut Initializing) {
        while state.ranges.last().is_some_and(|range| range.braces >= state.braces())
            && let Some(range) = state.ranges.pop()
        {
            self.repeat(state, range);
        }
        self.advance_part(state);
    }

    /// Copies the steps of a range's first element to the others. Each value is computed only once.
    fn repeat(&mut self, state: &mut Initializing, range: Repetition) {
        let mut copies = state.steps[range.first_step..].to_vec();
        if range.count.saturating_mul(copies.len() as u64) > limits::TOKENS as u64 / 2 {
            let position =
                copies.iter().find_map(|step| step.value).map_or(Position(0), |value| self.position(value));
            self.report.fatal(
                position,
                format!("the range exceeds the limit of {} initializers", limits::TOKENS / 2),
            );
            return;
        }
        for (index, copy) in copies.iter_mut().enumerate() {
            if let Some(value) = copy.value.filter(|&value| {
                self.body.function.is_some()
                    && self.may_have_effect(value, 0)
                    && !self.unit.types.is_array(self.ty(value))
            }) && self.evaluator(true).image(&[Initial { offset: 0, ..*copy }]).is_err()
            {
                let local = self.temporary(self.ty(value), self.position(value));
                state.steps[range.first_step + index].value = Some(self.store_local(local, value));
                copy.value = Some(self.load_local(local, self.position(value)));
            }
        }
        for number in 1..=range.count {
            state.steps.extend(
                copies.iter().map(|step| Initial { offset: step.offset + number * range.stride, ..*step }),
            );
        }
        state.reached = state
            .steps
            .last()
            .map_or(0, |last| last.offset + self.unit.types.size(last.ty))
            .max(state.reached);
        for level in state.levels.iter_mut().skip(range.level + 1) {
            level.whole.offset += range.count * range.stride;
        }
        if let Some(level) = state.levels.get_mut(range.level) {
            level.index = range.last_index;
        }
        Self::note_length(state);
    }

    /// The object's type, with its length if the initializer gave it one, and the steps.
    pub fn finish_initializer(&mut self, state: Initializing) -> (Type, Vec<Initial>) {
        match self.unit.types.kind(state.ty) {
            Kind::Array(element, Length::Unknown) => {
                (self.unit.types.array_of(element, state.length), state.steps)
            }
            _ => (state.ty, state.steps),
        }
    }
}
