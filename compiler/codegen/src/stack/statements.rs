//! Runs each statement on the stack of the current block.
//!
//! A statement is first *planned*: its events are written in the order that lets the most of its leading
//! reads be served by the entries already on top, perhaps after dropping a few dead ones.

use super::Placer;
use super::events::{Event, jump};
use super::layout::{Entry, Layout};
use super::shuffle::{self, Move};
use crate::code::CodeExit;
use crate::legalize::branch_variants;
use crate::target::{Error, Result};
use crate::trees::{Action, Area, Assembly, Call, Callee, Exit, NodeKind, Tree, Variable};
use smallvec::SmallVec;
use tilecc_ir::{AsmOperandKind, Block, Condition, EntityRef, Location};
use tilecc_machine::grammar::{GOAL_WEIGHT, Nonterminal, Operator};
use tilecc_syntax::{Item, Value};

/// Beyond this many entries, dead ones are reclaimed even though that costs instructions.
const TALL: usize = 48;
const MOST_CONSUMED: usize = 8;

/// One piece of a statement.
#[derive(Clone, Copy)]
enum Part {
    Value(Tree),
    Effect(Tree),
    Call(Tree),
    /// A branch, perhaps with another constant for its right side.
    Test(Condition, Tree, Tree, Option<i64>),
}

struct Plan {
    dropped: usize,
    consumed: usize,
    events: Vec<Event>,
}

/// A statement's place in the lifetimes.
#[derive(Clone, Copy)]
struct Moment<'a> {
    position: u32,
    assigned: &'a [Variable],
}

impl Placer<'_, '_> {
    pub(super) fn statement(&mut self, block: Block, index: usize) -> Result<()> {
        let statement = &self.body.blocks[block].statements[index];
        let assigned = statement.action.assigned();
        let moment = Moment { position: statement.position, assigned: &assigned };
        if self.layout.height() > TALL + self.base && !self.body.keeps_slots {
            self.drop_dead(statement.position)?;
        }
        match &statement.action {
            Action::Receive(..) => return Ok(()),
            &Action::Forget(variable) => {
                self.layout.invalidate(variable);
                // It needs a place all the same: a loop may bring a value back to it.
                if self.layout.home(variable).is_none() {
                    self.perform(Move::Pad(1))?;
                }
                let home = self.layout.home(variable).unwrap_or(self.layout.height() - 1);
                self.layout.entries[home] = Entry::Variable(variable);
                return Ok(());
            }
            &Action::Assign(variable, tree) => {
                self.make_way_for(variable, tree, moment)?;
                self.run_parts(&[Part::Value(tree)], moment)?;
            }
            &Action::Effect { tree, .. } => self.run_parts(&[Part::Effect(tree)], moment)?,
            Action::Call(call) => match &call.callee {
                &Callee::Function(callee) => self.call(call, callee, moment)?,
                Callee::Text(text) => self.assembly(text, statement.location)?,
            },
        }
        match assigned[..] {
            [variable] => self.settle(variable, block, index),
            _ => {
                for (depth, &variable) in assigned.iter().enumerate() {
                    self.layout.invalidate(variable);
                    let index = self.layout.height() - 1 - depth;
                    self.layout.entries[index] = Entry::Variable(variable);
                }
                Ok(())
            }
        }
    }

    pub(super) fn exit(&mut self, block: Block) -> Result<CodeExit> {
        let data = &self.body.blocks[block];
        let moment = Moment { position: data.end, assigned: &[] };
        Ok(match data.exit {
            Exit::Jump(_) => CodeExit::Jump,
            Exit::Unreachable => CodeExit::None,
            Exit::Table { tree, table, ref targets } => {
                self.run_parts(&[Part::Effect(tree)], moment)?;
                crate::layout::table_exit(table, targets, data)
            }
            Exit::Branch { condition, x, y, targets } => {
                // Whatever is dropped here need not be dropped on an edge, which takes a detour.
                if targets.iter().any(|&target| self.body.blocks[target].predecessors.len() > 1)
                    && !self.body.keeps_slots
                {
                    let lowest =
                        targets.iter().filter_map(|&target| self.height_wanted_by(target, block)).min();
                    let floor = std::mem::replace(&mut self.floor, lowest.unwrap_or(usize::MAX));
                    self.floor = self.floor.max(floor);
                    self.drop_dead(data.end)?;
                    self.floor = floor;
                }
                self.branch(condition, x, y, targets.map(|target| target <= block), moment)?
            }
            Exit::Return(ref results) => {
                self.floor = self.base + 1;
                self.give_results(results.iter().map(|result| result.0).collect(), moment)?;
                CodeExit::None
            }
        })
    }

    /// The height that a join has, or that the edges placed so far bring to it.
    fn height_wanted_by(&self, target: Block, from: Block) -> Option<usize> {
        let placed = self.body.blocks[target].predecessors.iter().filter(|&&other| other < from).take(8);
        self.entries[target]
            .as_ref()
            .map(Layout::height)
            .or_else(|| placed.map(|&other| self.exits[other].height()).min())
    }

    pub(super) fn perform(&mut self, step: Move) -> Result<()> {
        self.cost += step.cost();
        let (word, height) = (i64::from(self.word), self.layout.height());
        match step {
            Move::Read { index, .. } => {
                self.access(Some(Operator::Load), self.offset_of(index))?;
                self.layout.entries.push(self.layout.entries[index].value().map_or(Entry::Dead, Entry::Copy));
            }
            Move::Store(index) => {
                self.access(Some(Operator::Store), self.offset_of(index))?;
                self.layout.entries.pop();
            }
            Move::Drop(count) => {
                self.adjust(Operator::Leave, count as i64 * word)?;
                self.layout.entries.truncate(height - count);
            }
            Move::Pad(count) => {
                self.adjust(Operator::Enter, count as i64 * word)?;
                self.layout.entries.resize(height + count, Entry::Dead);
            }
        }
        Ok(())
    }

    /// Moves the stack pointer.
    pub(super) fn adjust(&mut self, operator: Operator, bytes: i64) -> Result<()> {
        let bytes = self.emitter.selector.constant(self.word, bytes);
        let tile = self.emitter.selector.node(operator, self.word, &[bytes]);
        self.emitter
            .plain_items(tile, Nonterminal::STATEMENT, &mut self.items)
            .ok_or_else(|| Error::Gap(operator.spell(0) + "(CNST)"))
    }

    /// Pushes an address in the stack, or what is there, or pops into it.
    fn access(&mut self, operator: Option<Operator>, offset: i64) -> Result<()> {
        let (stack, word, selector) = (self.emitter.stack(), self.word, &mut *self.emitter.selector);
        let address = selector.local(word, offset);
        let (tile, result) = match operator {
            None => (address, stack),
            Some(Operator::Load) => (selector.node(Operator::Load, word, &[address]), stack),
            Some(_) => {
                let top = selector.variable(word, None, Some(stack), crate::select::Operand::Implied);
                (selector.node(Operator::Store, word, &[address, top]), Nonterminal::STATEMENT)
            }
        };
        self.emitter
            .plain_items(tile, result, &mut self.items)
            .ok_or_else(|| Error::Gap("reaching the stack through ADDRL".into()))
    }

    pub(super) fn offset_of(&self, index: usize) -> i64 {
        let above = (self.layout.height() - 1 - index) as i64 * i64::from(self.word);
        above + if index <= self.base { self.slot_bytes } else { 0 }
    }

    pub(super) fn offset_in(&self, area: Area, offset: i64) -> i64 {
        let return_address = self.offset_of(self.base);
        offset.wrapping_add(match area {
            Area::Slot(slot) => return_address - self.slot_bytes + self.slot_offsets[slot],
            _ => return_address + i64::from(self.word),
        })
    }

    /// How many entries on top hold nothing that is live at this position.
    fn dead_on_top(&self, position: u32) -> usize {
        let is_dead = |entry: &&Entry| {
            **entry != Entry::Pinned
                && entry.value().is_none_or(|variable| !self.body.is_live(variable, position))
        };
        self.layout.entries.get(self.floor..).unwrap_or_default().iter().rev().take_while(is_dead).count()
    }

    fn drop_dead(&mut self, position: u32) -> Result<()> {
        match self.dead_on_top(position) {
            0 => Ok(()),
            count => self.perform(Move::Drop(count)),
        }
    }

    /// If a variable's place is on top but for dead entries, dropping it is cheaper than storing to it.
    fn make_way_for(&mut self, variable: Variable, tree: Tree, moment: Moment) -> Result<()> {
        let mut is_read = false;
        self.body.for_each_read(tree, &mut |read| is_read |= read == variable);
        let Some(home) = self
            .layout
            .home(variable)
            .filter(|&home| !is_read && home > self.base && home + 3 >= self.layout.height())
        else {
            return Ok(());
        };
        let floor = std::mem::replace(&mut self.floor, home);
        let (count, is_clear) =
            (self.layout.height() - home, self.dead_on_top(moment.position) == self.layout.height() - home);
        self.floor = floor;
        if is_clear { self.perform(Move::Drop(count)) } else { Ok(()) }
    }

    /// Makes the value on top that of `variable`.
    fn settle(&mut self, variable: Variable, block: Block, index: usize) -> Result<()> {
        let (body, top) = (self.body, self.layout.height() - 1);
        let (data, position) = (&body.blocks[block], body.blocks[block].statements[index].position);
        self.layout.invalidate(variable);
        self.layout.entries[top] = Entry::Dead;
        // A value that is replaced again before the block ends has no need of its place.
        let later = &data.statements[index + 1..];
        let leaves = body.is_live(variable, data.end + 1)
            && !later.iter().take(16).any(|other| other.action.assigned().contains(&variable));
        let spare = || {
            (self.floor..top).find(|&index| {
                !self.layout.entries[index].is_needed(|other| body.is_live(other, position + 2))
            })
        };
        let home = match self.layout.home(variable) {
            Some(home) if leaves => Some(home),
            _ if top > 4 * TALL + self.base => spare(),
            _ if top > TALL + self.base && body.is_live(variable, position + 16 * crate::trees::STRIDE) => {
                spare()
            }
            _ => None,
        };
        let Some(home) = home else {
            self.layout.entries[top] = Entry::Variable(variable);
            return Ok(());
        };
        self.layout.entries[home] = Entry::Variable(variable);
        let next = later.first().map_or_else(|| data.exit.trees(), |next| next.action.trees());
        let keeps_copy = match (later.first().map(|next| &next.action), &data.exit) {
            (Some(Action::Assign(..) | Action::Effect { .. }), _) => self.can_lead(next[0], variable),
            (None, &Exit::Branch { condition, x, y, .. }) => {
                let is_constant = matches!(body.nodes[y].kind, NodeKind::Constant(_));
                let first =
                    if matches!(condition, Condition::UGt | Condition::ULe) && !is_constant { y } else { x };
                self.can_lead(first, variable) || (condition.is_equality() && self.can_lead(y, variable))
            }
            _ => false,
        };
        if keeps_copy {
            self.layout.entries[top] = Entry::Copy(variable);
            self.perform(Move::Read { index: top, depth: 0 })?;
        }
        self.perform(Move::Store(home))
    }

    fn can_lead(&mut self, tree: Tree, variable: Variable) -> bool {
        self.emitter.stack_tile(self.body, tree, &[variable]).1 == 0
    }

    fn run_parts(&mut self, parts: &[Part], moment: Moment) -> Result<()> {
        let plan = self.plan(parts, moment).ok_or_else(|| self.gap(parts))?;
        self.run(plan)
    }

    fn gap(&self, parts: &[Part]) -> Error {
        let spell = |tree| self.body.spell(tree, &|address| self.emitter.names.spell(address));
        let texts = parts.iter().map(|&part| match part {
            Part::Value(tree) | Part::Effect(tree) => spell(tree),
            Part::Call(tree) => format!("CALL({})", spell(tree)),
            Part::Test(condition, x, y, _) => {
                format!("{}({}, {})", Operator::Branch(condition).spell(self.word), spell(x), spell(y))
            }
        });
        Error::Gap(texts.collect::<Vec<_>>().join(", "))
    }

    fn plan(&mut self, parts: &[Part], moment: Moment) -> Option<Plan> {
        let body = self.body;
        let mut reads: SmallVec<[Variable; 8]> = SmallVec::new();
        for &part in parts {
            let (Part::Value(tree) | Part::Effect(tree) | Part::Call(tree) | Part::Test(_, tree, ..)) = part;
            let other = if let Part::Test(_, _, y, _) = part { Some(y) } else { None };
            [tree]
                .into_iter()
                .chain(other)
                .for_each(|tree| body.for_each_read(tree, &mut |variable| reads.push(variable)));
        }
        let is_unused = |entry: &&Entry| match entry.value() {
            Some(variable) if reads.contains(&variable) => false,
            _ => !entry.is_needed(|variable| body.is_live(variable, moment.position)),
        };
        let dropped = self
            .layout
            .entries
            .get(self.floor..)
            .unwrap_or_default()
            .iter()
            .rev()
            .take_while(is_unused)
            .count();
        let height = self.layout.height() - dropped;

        // The variables on top that this statement reads for the last time, from the lowest up.
        let mut run: SmallVec<[Variable; MOST_CONSUMED]> = SmallVec::new();
        for index in (self.base + 1..height).rev().take(MOST_CONSUMED) {
            let entry = self.layout.entries[index];
            let Some(variable) =
                entry.value().filter(|variable| reads.contains(variable) && !run.contains(variable))
            else {
                break;
            };
            let is_replaced = moment.assigned.contains(&variable);
            let is_spare =
                entry == Entry::Copy(variable) || is_replaced || !body.is_live(variable, moment.position + 1);
            if !is_spare || (index < self.floor && !(is_replaced && index + 1 == self.floor)) {
                break;
            }
            run.insert(0, variable);
        }
        let mut events = Vec::with_capacity(16);
        for consumed in (1..=run.len()).rev() {
            let leaders = &run[run.len() - consumed..];
            self.write(parts, leaders, &mut events)?;
            if self.can_consume(&events, leaders, height) {
                return Some(Plan { dropped, consumed, events });
            }
        }
        // Copying the top entry is cheaper than reading another.
        let top = self.layout.entries[height - 1]
            .value()
            .filter(|variable| reads.contains(variable) && dropped <= 2);
        self.write(parts, top.as_slice(), &mut events)?;
        let leads = top.is_some()
            && matches!(events.iter().find(|event| !event.is_remark()), Some(&Event::Read(first)) if Some(first) == top);
        Some(Plan { dropped: if leads { dropped } else { 0 }, consumed: 0, events })
    }

    /// Whether the events start by reading `leaders`, and read none of them after it has been popped.
    fn can_consume(&self, events: &[Event], leaders: &[Variable], height: usize) -> bool {
        let mut events = events.iter().filter(|event| !event.is_remark());
        if !leaders.iter().all(|&leader| matches!(events.next(), Some(&Event::Read(read)) if read == leader))
        {
            return false;
        }
        let (mut current, mut lowest) = (height, height);
        events.all(|event| {
            let (pops, pushes) = if let Event::Code(_, pops, pushes) = *event { (pops, pushes) } else { (0, 1) };
            lowest = lowest.min(current - usize::from(pops));
            current = current - usize::from(pops) + usize::from(pushes);
            !matches!(*event, Event::Read(read) if leaders.contains(&read) && !self.layout.entries[..lowest].iter().rev().any(|entry| entry.value() == Some(read)))
        })
    }

    fn write(&mut self, parts: &[Part], leaders: &[Variable], events: &mut Vec<Event>) -> Option<()> {
        let (body, word, emitter) = (self.body, self.word, &mut *self.emitter);
        events.clear();
        emitter.selector.tiles.clear();
        for &part in parts {
            let (tile, result) = match part {
                Part::Value(tree) => (emitter.stack_tile(body, tree, leaders).0, emitter.stack()),
                Part::Effect(tree) => (emitter.stack_tile(body, tree, leaders).0, Nonterminal::STATEMENT),
                Part::Call(tree) => {
                    let callee = emitter.stack_tile(body, tree, leaders).0;
                    (emitter.selector.node(Operator::Call, word, &[callee]), Nonterminal::STATEMENT)
                }
                Part::Test(condition, x, y, constant) => {
                    let right = constant.map(|number| (emitter.selector.constant(word, number), usize::MAX));
                    let mut sides = [
                        emitter.stack_tile(body, x, leaders),
                        right.unwrap_or_else(|| emitter.stack_tile(body, y, leaders)),
                    ];
                    if condition.is_equality() && sides[1].1 < sides[0].1 {
                        sides.swap(0, 1);
                    }
                    (
                        emitter.selector.node(Operator::Branch(condition), word, &sides.map(|side| side.0)),
                        Nonterminal::STATEMENT,
                    )
                }
            };
            events.extend(emitter.explain_tree(Some(body), tile).map(|item| Event::Code(Some(item), 0, 0)));
            emitter.events(Some(body), tile, result, events)?;
        }
        Some(())
    }

    fn run(&mut self, Plan { dropped, mut consumed, events }: Plan) -> Result<()> {
        if dropped > 0 {
            self.perform(Move::Drop(dropped))?;
        }
        for event in events {
            let height = self.layout.height();
            match event {
                Event::Read(_) if consumed > 0 => {
                    let entry = &mut self.layout.entries[height - consumed];
                    *entry = entry.value().map_or(Entry::Dead, Entry::Copy);
                    consumed -= 1;
                }
                Event::Read(variable) => match self.layout.find(variable) {
                    Some(index) => self.perform(Move::Read { index, depth: height - 1 - index })?,
                    None => self.perform(Move::Pad(1))?,
                },
                Event::Address(area, offset) => {
                    self.access(None, self.offset_in(area, offset))?;
                    self.layout.entries.push(Entry::Dead);
                    self.cost += 3;
                }
                Event::Code(item, pops, pushes) => {
                    self.cost += u32::from(matches!(item, Some(Item::Instruction(_))));
                    self.items.extend(item);
                    self.layout.entries.truncate(height - usize::from(pops));
                    self.layout.entries.resize(height - usize::from(pops) + usize::from(pushes), Entry::Dead);
                }
            }
        }
        Ok(())
    }

    /// Leaves the results on top, above what is left of the arguments.
    fn call(&mut self, call: &Call, callee: Tree, moment: Moment) -> Result<()> {
        let spare = call.results.len().saturating_sub(call.arguments.len());
        if spare > 0 {
            self.perform(Move::Pad(spare))?;
        }
        let arguments = call.arguments.iter().rev().map(|argument| Part::Value(argument.0));
        let parts: SmallVec<[Part; 8]> = arguments.chain([Part::Call(callee)]).collect();
        // The spare entries must stay, and a callee that is on top is not an argument.
        let floor = self.floor;
        if spare > 0 {
            self.floor = self.layout.height();
        }
        self.run_parts(&parts, Moment { assigned: if spare > 0 { &[] } else { moment.assigned }, ..moment })?;
        self.floor = floor;
        let first = self.layout.height() - call.arguments.len();
        self.layout.entries[first..].fill(Entry::Dead);
        Ok(())
    }

    fn give_results(&mut self, results: SmallVec<[Tree; 2]>, moment: Moment) -> Result<()> {
        let mut wanted = Layout { entries: vec![Entry::Dead; self.base + 1] };
        wanted.entries[self.base] = Entry::Pinned;
        match results[..] {
            [only] if let Some(variable) = self.body.as_variable(only) => {
                wanted.entries[self.base - 1] = Entry::Variable(variable)
            }
            _ => {
                self.run_parts(
                    &results.iter().rev().map(|&tree| Part::Value(tree)).collect::<SmallVec<[_; 2]>>(),
                    moment,
                )?;
                for depth in 0..results.len() {
                    let (entry, index) = (
                        Entry::Variable(Variable::new(self.body.variables.len() + depth)),
                        self.layout.height() - 1 - depth,
                    );
                    (self.layout.entries[index], wanted.entries[self.base - 1 - depth]) = (entry, entry);
                }
            }
        }
        let mut moves = shuffle::moves(&self.layout, &wanted, |_| true);
        moves.pop_if(|last| matches!(last, Move::Drop(_)));
        moves.into_iter().try_for_each(|step| self.perform(step))?;
        let bytes = self.offset_of(self.base);
        if bytes > 0 {
            self.adjust(Operator::Leave, bytes)?;
        }
        let tile = self.emitter.selector.node(Operator::Return, self.word, &[]);
        self.emitter
            .plain_items(tile, Nonterminal::STATEMENT, &mut self.items)
            .ok_or_else(|| Error::Gap("RET".into()))
    }

    /// Writes the test in both senses. They must leave the same stack, so the sense that a back edge
    /// needs, or else the cheaper, has the say.
    fn branch(
        &mut self,
        condition: Condition,
        x: Tree,
        y: Tree,
        goes_back: [bool; 2],
        moment: Moment,
    ) -> Result<CodeExit> {
        let ty = self.emitter.target.word;
        let constant = if let NodeKind::Constant(number) = self.body.nodes[y].kind {
            Some(number as u128 & ty.mask())
        } else {
            None
        };
        let (layout, items, cost) = (self.layout.clone(), std::mem::take(&mut self.items), self.cost);
        let mut tests = Vec::new();
        for (condition, constant, opposite) in branch_variants(condition, ty, constant) {
            let part = Part::Test(condition, x, y, constant.map(|bits| ty.signed(bits) as i64));
            if let Some(plan) = self.plan(&[part], moment) {
                let tile = self.emitter.selector.tiles.len() as u32 - 1;
                let price = self.emitter.selector.cost(tile, Nonterminal::STATEMENT, 0).unwrap_or(0);
                let fixed = plan
                    .events
                    .iter()
                    .filter(|event| matches!(event, Event::Code(Some(Item::Instruction(_)), ..)))
                    .count() as u32;
                self.cost = 0;
                self.run(plan)?;
                self.layout.drop_copies();
                let price = price + (self.cost - fixed) * (GOAL_WEIGHT + 1);
                tests.push((
                    usize::from(opposite),
                    price,
                    std::mem::take(&mut self.items),
                    std::mem::replace(&mut self.layout, layout.clone()),
                ));
            }
        }
        tests.sort_by_key(|test| (!goes_back[test.0], test.1 + test.3.height() as u32 * GOAL_WEIGHT));
        let Some(first) = tests.first() else { return Err(self.gap(&[Part::Test(condition, x, y, None)])) };
        (self.layout, self.items, self.cost) = (first.3.clone(), items, cost + first.1 / (GOAL_WEIGHT + 1));
        let mut senses = [None, None];
        for (sense, price, items, _) in tests.into_iter().filter(|test| test.3 == self.layout) {
            senses[sense].get_or_insert((items, price));
        }
        Ok(CodeExit::Branch(senses))
    }

    /// Every operand but a constant is written as an address: of its place, or the one that it is.
    fn assembly(&mut self, text: &Assembly, location: Location) -> Result<()> {
        let in_stack = |offset: i64| format!("(+ &0 {offset})");
        let spell = |&(kind, tree, _): &(AsmOperandKind, Tree, _)| match self.body.nodes[tree].kind {
            NodeKind::Constant(number) => number.to_string(),
            NodeKind::Global(Value { plus, addend, .. }) => {
                let name = self.emitter.names.spell(Value { plus, ..Value::default() });
                if addend == 0 { name } else { format!("(+ {name} {addend})") }
            }
            NodeKind::Local(area, offset) => in_stack(self.offset_in(area, offset)),
            _ => {
                let index = self.body.as_variable(tree).and_then(|variable| self.layout.find(variable));
                let place = in_stack(index.map_or(0, |index| self.offset_of(index)));
                if kind == AsmOperandKind::Input { place } else { format!("(load{} {place})", self.word) }
            }
        };
        let operands: Vec<String> = text.operands.iter().map(spell).collect();
        let (item, labels) = self.emitter.assembly(text, &operands, location);
        self.items.push(item);
        if labels.is_empty() {
            return Ok(());
        }
        let (end, stack) = (self.emitter.labels.fresh(), self.emitter.stack());
        for (number, label) in (0..).zip(labels.into_iter().chain(end.plus)) {
            let tile = self.emitter.selector.constant(self.word, number);
            self.emitter
                .plain_items(tile, stack, &mut self.items)
                .ok_or_else(|| Error::Gap("CNST".into()))?;
            jump(self.emitter, end, &mut self.items)?;
            self.items.push(Item::Label(label));
        }
        self.layout.entries.push(Entry::Dead);
        Ok(())
    }
}
