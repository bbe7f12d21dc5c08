//! Writes the instructions of a tile's cheapest cover, and finds places for the values within the tree.

use super::tiles::Root;
use crate::code::{Emitter, TARGET};
use crate::select::{Derivation, Operand, Order, TileId, guarded};
use crate::target::{Error, Result};
use smallvec::SmallVec;
use tilecc_machine::grammar::{Action, Kind, Nonterminal, Operator, Rule};
use tilecc_syntax::{Item, Value};

pub enum Stuck {
    NoCover,
    NoRegister,
}

type Reduced<T> = std::result::Result<T, Stuck>;
/// A child's number in its production, its tile, and the accumulators that it must keep.
type Turn = (usize, TileId, u8);
type Operands = SmallVec<[Operand; 4]>;

pub struct Reducer<'a, 'e> {
    pub emitter: &'a mut Emitter<'e>,
    pub items: &'a mut Vec<Item>,
    /// The bank registers that temporaries may take, and those of them that are free now.
    pub spare: u64,
    pub free: u64,
    /// Where the next temporary slot goes.
    pub next_slot: i64,
}

impl Reducer<'_, '_> {
    pub fn root(&mut self, Root { tile, result, target }: Root, keep: u8) -> Reduced<Operand> {
        self.items.extend(self.emitter.explain_tree(None, tile));
        self.compute_in(tile, result, keep, target, tile)
    }

    pub fn temporary_slot(&mut self, size: u8) -> Operand {
        let align = tilecc_ir::Type::integer(size.into()).map_or(1, |ty| self.emitter.target.alignment(ty));
        let offset = (self.next_slot as u64).next_multiple_of(align.into()) as i64;
        self.next_slot = offset + i64::from(size);
        Operand::Slot { offset, size }
    }

    /// `whole` is the tree that `target` must not be changed under.
    fn compute_in(
        &mut self,
        tile: TileId,
        result: Nonterminal,
        keep: u8,
        target: Option<Operand>,
        whole: TileId,
    ) -> Reduced<Operand> {
        let operand = self.reduce(tile, result, keep, target, whole)?;
        let Some(target) = target.filter(|&target| target != operand) else { return Ok(operand) };
        let size = self.emitter.selector.tile(tile).size;
        let copy = self.emitter.selector.variable(size, None, Some(Nonterminal(result.0 - 1)), operand);
        self.reduce(copy, result, keep, Some(target), copy)
    }

    fn reduce(
        &mut self,
        tile: TileId,
        result: Nonterminal,
        keep: u8,
        target: Option<Operand>,
        whole: TileId,
    ) -> Reduced<Operand> {
        let (grammar, data) = (self.emitter.selector.grammar, *self.emitter.selector.tile(tile));
        let kind = grammar.nonterminal(result).kind;
        let mut operands = Operands::new();
        // What is changed in place may as well be computed in the target, unless the tree still reads that.
        let below = |this: &Self, rule: &Rule| {
            target.filter(|&target| matches!(rule.action, Action::InPlace(_)) && !this.reads(whole, target))
        };
        let rule = match self.emitter.selector.choice(tile, result, keep).ok_or(Stuck::NoCover)?.derivation {
            Derivation::Variable => {
                return Ok(if kind == Kind::Accumulator { Operand::Implied } else { data.operand });
            }
            Derivation::Chain(index) => {
                let chain = grammar.chains[usize::from(index)];
                let rule = &grammar.rules[usize::from(chain.rule)];
                let target = below(self, rule);
                operands.push(self.reduce(tile, chain.from, keep, target, whole)?);
                rule
            }
            Derivation::Production { index, order } => {
                let rule = &grammar.rules
                    [usize::from(grammar.productions[usize::from(index)].rule.ok_or(Stuck::NoCover)?)];
                if rule.action == Action::Join {
                    return self.join(tile, index, order, keep, target);
                }
                let target = below(self, rule);
                self.gather(tile, (index, order), keep, (target, whole), &mut operands)?;
                rule
            }
        };
        let place = match (rule.action, operands.first()) {
            (Action::InPlace(index), _) => operands[usize::from(index)],
            (Action::Part(bytes), Some(&Operand::Slot { offset, .. })) => {
                Operand::Slot { offset: offset + i64::from(bytes), size: data.size }
            }
            _ => self.result_place(rule, kind, data.size, &operands, target)?,
        };
        for &operand in operands.iter().filter(|&&operand| operand != place) {
            self.release(operand);
        }
        if self.emitter.marker.is_some() {
            self.items.extend(self.emitter.line_of(rule, (tile, result, keep)));
            self.items.extend(self.emitter.explain_rule(rule, (tile, result, keep), true));
        }
        self.write(rule, &operands, place);
        Ok(place)
    }

    fn gather(
        &mut self,
        tile: TileId,
        (production, order): (u16, Order),
        keep: u8,
        (target, whole): (Option<Operand>, TileId),
        operands: &mut Operands,
    ) -> Reduced<()> {
        let (grammar, data) = (self.emitter.selector.grammar, *self.emitter.selector.tile(tile));
        let production = &grammar.productions[usize::from(production)];
        if let operand @ Operand::Value(_) = guarded(grammar, production.guard, &data) {
            operands.push(operand);
        }
        let mut gathered = [Operands::new(), Operands::new()];
        for (index, child, keep) in self.order(tile, production.swapped, production.children, order, keep)? {
            let (id, into) = (production.children[index], &mut gathered[index]);
            match (
                grammar.nonterminal(id).kind,
                self.emitter.selector.choice(child, id, keep).ok_or(Stuck::NoCover)?.derivation,
            ) {
                (Kind::Inner, Derivation::Production { index, order }) => {
                    self.gather(child, (index, order), keep, (target, whole), into)?
                }
                (Kind::Bank { owned: true } | Kind::Slot { owned: true }, _) => {
                    let fits = |target: &Operand| !matches!(*target, Operand::Slot { size, .. } if size != self.emitter.selector.tile(child).size);
                    into.push(self.reduce(child, id, keep, target.filter(fits), whole)?)
                }
                _ => into.push(self.reduce(child, id, keep, None, whole)?),
            }
        }
        operands.extend(gathered.into_iter().flatten());
        Ok(())
    }

    /// The children in the order that they are computed.
    /// One that is to be set aside is computed here, and its slot takes its place.
    fn order(
        &mut self,
        tile: TileId,
        swapped: bool,
        children: &[Nonterminal],
        order: Order,
        keep: u8,
    ) -> Reduced<SmallVec<[Turn; 2]>> {
        let selector = &*self.emitter.selector;
        let child = |index: usize| selector.tile(tile).children[index ^ usize::from(swapped)];
        if children.len() < 2 {
            return Ok((0..children.len()).map(|index| (index, child(index), keep)).collect());
        }
        let first = usize::from(match order {
            Order::Either => (selector.tile(child(1)).height > selector.tile(child(0)).height).into(),
            Order::First(first) | Order::Aside(first) => first,
        });
        let holds = [0, 1].map(|index| selector.grammar.nonterminal(children[index]).holds);
        let (early, late, size) = (child(first), child(1 - first), selector.tile(child(first)).size);
        let early_keep = keep | selector.reads(late);
        let Some(home) = selector
            .nonterminal(Kind::Slot { owned: false }, size)
            .filter(|_| matches!(order, Order::Aside(_)))
        else {
            return Ok([(first, early, early_keep), (1 - first, late, keep | holds[first])].into());
        };
        let slot = self.reduce(early, home, early_keep, None, early)?;
        let slot = self.emitter.selector.variable(size, None, Some(home), slot);
        Ok([(1 - first, late, keep), (first, slot, keep | holds[1 - first])].into())
    }

    /// Computes each half where it belongs. No half reads the other half of the target.
    fn join(
        &mut self,
        tile: TileId,
        production: u16,
        order: Order,
        keep: u8,
        target: Option<Operand>,
    ) -> Reduced<Operand> {
        let (children, size) = (
            self.emitter.selector.grammar.productions[usize::from(production)].children,
            self.emitter.selector.tile(tile).size,
        );
        let whole = target.unwrap_or_else(|| self.temporary_slot(size));
        let Operand::Slot { offset, .. } = whole else { return Err(Stuck::NoCover) };
        let big_endian = self.emitter.target.machine.layout.big_endian;
        let half = |index: usize| Operand::Slot {
            offset: offset + if (index == 1) == big_endian { 0 } else { i64::from(size / 2) },
            size: size / 2,
        };
        let halves = self.order(tile, false, children, order, keep)?;
        if self.reads(halves[1].1, half(halves[0].0)) {
            return self.join(tile, production, order, keep, None);
        }
        for (index, child, keep) in halves {
            self.compute_in(child, children[index], keep, Some(half(index)), child)?;
        }
        Ok(whole)
    }

    fn result_place(
        &mut self,
        rule: &Rule,
        kind: Kind,
        size: u8,
        operands: &[Operand],
        target: Option<Operand>,
    ) -> Reduced<Operand> {
        let is_late = |index: usize| rule.read_late >> index & 1 == 1;
        match kind {
            Kind::Bank { .. } => {
                let is_safe = |place: &Operand| {
                    operands.iter().enumerate().all(|(index, operand)| operand != place || !is_late(index))
                };
                if let Some(target) = target.filter(is_safe) {
                    return Ok(target);
                }
                operands.iter().filter(|operand| is_safe(operand)).for_each(|&operand| self.release(operand));
                let register =
                    (self.free != 0).then(|| self.free.trailing_zeros() as u8).ok_or(Stuck::NoRegister)?;
                self.free &= !(1 << register);
                Ok(Operand::Register(register))
            }
            // A template may be given the same slot twice, but not two that overlap otherwise.
            Kind::Slot { .. } => {
                let is_safe = |&place: &Operand| {
                    operands.iter().all(|&operand| operand == place || !overlap(operand, place))
                };
                Ok(target.filter(is_safe).unwrap_or_else(|| self.temporary_slot(size)))
            }
            _ => Ok(Operand::Implied),
        }
    }

    fn release(&mut self, operand: Operand) {
        if let Operand::Register(register) = operand {
            self.free |= self.spare & 1 << register;
        }
    }

    fn reads(&self, tile: TileId, place: Operand) -> bool {
        let tile = self.emitter.selector.tile(tile);
        overlap(tile.operand, place)
            || tile.children[..tile.arity.into()].iter().any(|&child| self.reads(child, place))
    }

    fn write(&mut self, rule: &Rule, operands: &[Operand], result: Operand) {
        let bank = self.emitter.target.convention.bank;
        let value = |operand: Operand| match operand {
            Operand::Value(value) => value,
            Operand::Register(register) => Value::number(bank[usize::from(register)].number),
            Operand::Slot { offset, .. } => Value::number(offset),
            Operand::Implied | Operand::Late(_) => Value::default(),
        };
        let values: SmallVec<[Value; 4]> = operands.iter().copied().map(value).collect();
        let holes = self.emitter.holes(rule, &values, value(result), TARGET);
        self.items.extend(rule.steps.iter().filter_map(|step| self.emitter.item(step, &holes)));
    }
}

fn overlap(x: Operand, y: Operand) -> bool {
    match (x, y) {
        (Operand::Slot { offset: x, size: x_size }, Operand::Slot { offset: y, size: y_size }) => {
            x < y + i64::from(y_size) && y < x + i64::from(x_size)
        }
        (Operand::Register(x), Operand::Register(y)) => x == y,
        _ => false,
    }
}

/// A jump to a label, which must leave every register as it is.
pub fn jump(emitter: &mut Emitter, label: Value, items: &mut Vec<Item>) -> Result<()> {
    let (size, keep) =
        (emitter.target.pointer.size(), (1 << emitter.selector.grammar.accumulators.len()) - 1);
    let label = emitter.selector.global(size, label);
    let root = Root {
        tile: emitter.selector.node(Operator::Jump, size, &[label]),
        result: Nonterminal::STATEMENT,
        target: None,
    };
    let done = Reducer { emitter, items, spare: 0, free: 0, next_slot: 0 }.root(root, keep);
    done.map(drop).map_err(|_| Error::Gap("JUMP(ADDRG) that changes no register".into()))
}
