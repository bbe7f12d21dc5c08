//! Writes the code that a plan describes, with the function's entry and returns.

use super::held::{Held, Move};
use super::homes::Home;
use super::plan::{Plan, Step};
use super::reduce::{Reducer, Stuck, jump};
use super::search::branch_roots;
use super::tiles::{Root, Scene, Tiler};
use crate::code::{Code, CodeBlock, CodeExit, Emitter};
use crate::select::Operand;
use crate::target::{ArgumentPlace, Error, Result};
use crate::trees::{Action, Area, Assembly, Call, Callee, Exit, NodeKind, Statement, Tree};
use tilecc_ir::{AsmOperandKind, Block, EntityRef};
use tilecc_machine::convention::{Place, Role};
use tilecc_machine::grammar::{Kind, Operator};
use tilecc_syntax::Item;

struct Writer<'a, 'e> {
    emitter: &'a mut Emitter<'e>,
    scene: &'a Scene<'a>,
    items: Vec<Item>,
    /// The bank registers that temporaries may take here.
    spare: u64,
    /// The end of the temporaries that any statement has used.
    highest_slot: i64,
}

/// Also returns how many bytes of temporaries the code needs.
pub fn emit(emitter: &mut Emitter, scene: &Scene, plan: &Plan) -> Result<(Code, u32)> {
    let body = scene.body;
    let mut writer =
        Writer { emitter, scene, items: Vec::new(), spare: 0, highest_slot: scene.frame.temporaries };
    let mut code = Code { blocks: vec![CodeBlock::default(); body.blocks.len()], sourced: body.blocks.len() };
    for block in body.order() {
        let (data, steps) = (&body.blocks[block], &plan.steps[block]);
        writer.emitter.selector.goal = data.goal;
        if block == Block::ENTRY {
            writer.prologue()?;
        }
        for (index, (statement, step)) in data.statements.iter().zip(steps).enumerate() {
            writer.begin(step, statement.position, block, index)?;
            writer.statement(statement, step)?;
        }
        let step = &steps[data.statements.len()];
        writer.begin(step, data.end, block, data.statements.len())?;
        let exit = writer.exit(block, step)?;
        code.blocks[block.index()] = crate::layout::code_block(data, std::mem::take(&mut writer.items), exit);
        let is_reversed = code.blocks[block.index()].successors.first().map(|edge| edge.0)
            != data.successors.first().map(|edge| edge.0.index());
        for (edge, moves) in plan.edges[block].iter().enumerate() {
            writer.moves(moves)?;
            code.add_to_edge(
                block.index(),
                edge ^ usize::from(is_reversed),
                std::mem::take(&mut writer.items),
            );
        }
    }
    Ok((code, (writer.highest_slot - scene.frame.temporaries) as u32))
}

impl Writer<'_, '_> {
    fn begin(&mut self, step: &Step, position: u32, block: Block, index: usize) -> Result<()> {
        self.spare = self.scene.homes.free_at(position);
        self.items.extend(super::report::mark(self.emitter, self.scene, step, block, index));
        self.moves(&step.moves)
    }

    fn moves(&mut self, moves: &[Move]) -> Result<()> {
        moves.iter().try_for_each(|step| {
            self.write(step.before, step.keep, &[], |tiler| tiler.transfer(step.variable, step.to))
        })
    }

    /// Covers and writes one tree. If the bank runs out, subtrees of `trees` are set aside in slots.
    fn write(
        &mut self,
        held: Held,
        keep: u8,
        trees: &[Tree],
        root: impl Fn(&mut Tiler) -> Option<Root>,
    ) -> Result<()> {
        let (scene, target) = (self.scene, self.emitter.target);
        let (mut set_aside, mut next_slot, mut subtree) = (Vec::new(), scene.frame.temporaries, None::<Tree>);
        loop {
            self.emitter.selector.tiles.clear();
            let (pointer, big_endian) = (target.pointer.size(), target.machine.layout.big_endian);
            let mut tiler = Tiler {
                scene,
                selector: self.emitter.selector,
                held,
                pointer,
                big_endian,
                same: None,
                set_aside: &set_aside,
            };
            let root = match subtree {
                None => root(&mut tiler),
                Some(tree) => {
                    let (tile, size) = (tiler.tile(tree), scene.body.nodes[tree].size);
                    tiler.selector.nonterminal(Kind::Slot { owned: true }, size).map(|result| Root {
                        tile,
                        result,
                        target: None,
                    })
                }
            };
            let length = self.items.len();
            let mut reducer = Reducer {
                emitter: self.emitter,
                items: &mut self.items,
                spare: self.spare,
                free: self.spare,
                next_slot,
            };
            let keep = if subtree.is_some() { keep | held.mask(|_| true) } else { keep };
            match (root.ok_or(Stuck::NoCover).and_then(|root| reducer.root(root, keep)), subtree.take()) {
                (Ok(operand), tree) => {
                    next_slot = reducer.next_slot;
                    self.highest_slot = self.highest_slot.max(next_slot);
                    let Some(tree) = tree else { return Ok(()) };
                    set_aside.push((tree, operand));
                }
                (Err(Stuck::NoRegister), None) => {
                    self.items.truncate(length);
                    let below = trees.iter().flat_map(|&tree| scene.body.children(tree));
                    let found = below
                        .chain(trees.iter().copied().skip(usize::from(trees.len() == 1)))
                        .find_map(|tree| self.lowest_operation(tree, &set_aside));
                    subtree =
                        Some(found.ok_or_else(|| {
                            Error::Gap("one operation with so few `scratch` registers".into())
                        })?);
                }
                _ => {
                    let texts: Vec<_> = trees
                        .iter()
                        .map(|&tree| scene.body.spell(tree, &|address| self.emitter.names.spell(address)))
                        .collect();
                    return Err(Error::Gap(if texts.is_empty() {
                        "a move, a call or a frame".into()
                    } else {
                        texts.join(" and ")
                    }));
                }
            }
        }
    }

    /// An operation on a value that a slot can hold, all of whose operands are at hand.
    fn lowest_operation(&self, tree: Tree, set_aside: &[(Tree, Operand)]) -> Option<Tree> {
        let (body, node) = (self.scene.body, self.scene.body.nodes[tree]);
        if set_aside.iter().any(|entry| entry.0 == tree) {
            return None;
        }
        let is_value = matches!(node.kind, NodeKind::Unary(..) | NodeKind::Binary(..))
            && !matches!(node.kind, NodeKind::Binary(Operator::Both, ..));
        let is_held = self.emitter.target.convention.sizes & node.size != 0;
        body.children(tree)
            .find_map(|child| self.lowest_operation(child, set_aside))
            .or(Some(tree).filter(|_| is_value && is_held))
    }

    fn statement(&mut self, statement: &Statement, Step { way, .. }: &Step) -> Result<()> {
        let scene = self.scene;
        match statement.action {
            Action::Assign(variable, tree) => match way.destination {
                Some(result) => self.write(way.before, way.keep, &[tree], |tiler| {
                    Some(Root { tile: tiler.tile(tree), result, target: None })
                }),
                // A copy between variables that share a home.
                None if scene.body.as_variable(tree).is_some_and(|from| {
                    scene.home(from) == scene.home(variable) && way.before.find(from).is_none()
                }) =>
                {
                    Ok(())
                }
                None => self.write(way.before, way.keep, &[tree], |tiler| tiler.assignment(variable, tree)),
            },
            Action::Effect { tree, same } => self.write(way.before, way.keep, &[tree], |tiler| {
                tiler.same = same.filter(|_| way.uses_same);
                tiler.effect(tree)
            }),
            Action::Receive(variable, ArgumentPlace::Stack(offset))
                if matches!(scene.homes.of[variable], Home::Register(_)) =>
            {
                let size = scene.body.variables[variable].size;
                self.spare = self.scratch();
                self.copy(
                    scene.place(Area::Incoming, offset.into(), size),
                    scene.home(variable),
                    size,
                    way.keep,
                )
            }
            Action::Receive(..) | Action::Forget(_) => Ok(()),
            Action::Call(ref call) => match call.callee {
                Callee::Function(callee) => self.write(way.before, way.keep, &[], |tiler| {
                    let callee = tiler.tile(callee);
                    Some(tiler.statement(Operator::Call, tiler.pointer, &[callee]))
                }),
                Callee::Text(ref text) => self.assembly(call, text, statement.location),
            },
        }
    }

    fn exit(&mut self, block: Block, Step { way, .. }: &Step) -> Result<CodeExit> {
        let data = &self.scene.body.blocks[block];
        Ok(match data.exit {
            Exit::Jump(_) => CodeExit::Jump,
            Exit::Unreachable => CodeExit::None,
            Exit::Table { tree, table, ref targets } => {
                self.write(way.before, way.keep, &[tree], |tiler| tiler.effect(tree))?;
                crate::layout::table_exit(table, targets, data)
            }
            Exit::Return(_) => {
                self.epilogue(way.keep)?;
                CodeExit::None
            }
            Exit::Branch { condition, x, y, .. } => {
                let items = std::mem::take(&mut self.items);
                let tests = [false, true].map(|sense| {
                    let cost = std::cell::Cell::new(0);
                    let written = self.write(way.before, way.keep, &[x, y], |tiler| {
                        let roots =
                            branch_roots(tiler, condition, x, y).into_iter().filter(|test| test.1 == sense);
                        let priced = roots.filter_map(|(root, _)| {
                            Some((tiler.selector.cost(root.tile, root.result, way.keep)?, root))
                        });
                        priced.min_by_key(|test| test.0).inspect(|test| cost.set(test.0)).map(|test| test.1)
                    });
                    let items = std::mem::take(&mut self.items);
                    written.map(|()| (items, cost.get()))
                });
                self.items = items;
                match tests {
                    [Err(error), Err(_)] => return Err(error),
                    tests => CodeExit::Branch(tests.map(Result::ok)),
                }
            }
        })
    }

    fn scratch(&self) -> u64 {
        let bank = self.emitter.target.convention.bank;
        (0..bank.len())
            .filter(|&index| bank[index].role == Role::Scratch)
            .fold(0, |all, index| all | 1 << index)
    }

    fn copy(
        &mut self,
        from: std::result::Result<Operand, i64>,
        to: std::result::Result<Operand, i64>,
        size: u8,
        keep: u8,
    ) -> Result<()> {
        self.write(Held::default(), keep, &[], |tiler| {
            let value = tiler.reading(from, size, None, false);
            tiler.storing(value, to)
        })
    }

    /// Each saved register and its slot.
    fn saved(&self) -> Vec<(std::result::Result<Operand, i64>, std::result::Result<Operand, i64>)> {
        let (frame, size) = (self.scene.frame, self.emitter.target.word.size());
        let slot = |offset| {
            if frame.is_within_reach(offset) { Ok(Operand::Slot { offset, size }) } else { Err(offset) }
        };
        let offsets = (frame.saved..).step_by(size.into());
        self.scene
            .homes
            .saved
            .iter()
            .zip(offsets)
            .map(|(&register, offset)| (Ok(Operand::Register(register)), slot(offset)))
            .collect()
    }

    fn adjust_frame(&mut self, operator: Operator, keep: u8) -> Result<()> {
        let (bytes, ty) = (self.scene.frame.size, self.emitter.target.pointer);
        if bytes == 0 {
            return Ok(());
        }
        self.write(Held::default(), keep, &[], |tiler| {
            let bytes = tiler.selector.constant(ty.size(), ty.signed(bytes as u128) as i64);
            Some(tiler.statement(operator, ty.size(), &[bytes]))
        })
    }

    fn prologue(&mut self) -> Result<()> {
        let (scene, grammar, size) =
            (self.scene, self.emitter.selector.grammar, self.emitter.target.word.size());
        let arriving = |statement: &Statement| match statement.action {
            Action::Receive(_, ArgumentPlace::Register(Place::Accumulator(id))) => {
                grammar.nonterminal(id).holds
            }
            _ => 0,
        };
        let keep = scene.body.blocks[Block::ENTRY].statements.iter().map(arriving).sum();
        self.spare = self.scratch();
        if scene.body.is_interrupt {
            self.enter_interrupt()?;
        }
        self.adjust_frame(Operator::Enter, keep)?;
        self.saved().into_iter().try_for_each(|(register, slot)| self.copy(register, slot, size, keep))?;
        for (&register, index) in scene.body.unnamed_registers.iter().rev().zip(1..) {
            self.copy(
                Ok(Operand::Register(register)),
                scene.place(Area::Incoming, -index * i64::from(size), size),
                size,
                keep,
            )?;
        }
        Ok(())
    }

    fn enter_interrupt(&mut self) -> Result<()> {
        if self.saved().iter().any(|saved| saved.1.is_err()) {
            return Err(Error::Unsupported("this interrupt handler's frame is beyond `frame reach`".into()));
        }
        let size = self.emitter.target.word.size();
        // A machine whose hardware saves enough has no such rule.
        let _ = self.write(Held::default(), 0, &[], |tiler| Some(tiler.statement(Operator::Save, size, &[])));
        Ok(())
    }

    fn epilogue(&mut self, keep: u8) -> Result<()> {
        let size = self.emitter.target.word.size();
        self.spare = self.scratch();
        self.saved().into_iter().try_for_each(|(register, slot)| self.copy(slot, register, size, keep))?;
        self.adjust_frame(Operator::Leave, keep)?;
        let operator =
            if self.scene.body.is_interrupt { Operator::ReturnFromInterrupt } else { Operator::Return };
        self.write(Held::default(), keep, &[], |tiler| Some(tiler.statement(operator, size, &[])))
            .map_err(|_| Error::Gap(operator.spell(0)))
    }

    fn assembly(&mut self, call: &Call, text: &Assembly, location: tilecc_ir::Location) -> Result<()> {
        let (body, target) = (self.scene.body, self.emitter.target);
        let spell = |&(kind, tree, place): &(AsmOperandKind, Tree, Option<Place>)| match (
            place,
            body.nodes[tree].kind,
        ) {
            (Some(place), _) if kind == AsmOperandKind::Memory => format!("0({})", target.place_name(place)),
            (Some(place), _) => target.place_name(place).into(),
            (None, NodeKind::Global(address)) => self.emitter.names.spell(address),
            (None, NodeKind::Constant(number)) => number.to_string(),
            (None, _) => String::new(),
        };
        let operands: Vec<String> = text.operands.iter().map(spell).collect();
        let (item, labels) = self.emitter.assembly(text, &operands, location);
        self.items.push(item);
        let Some(((variable, place), outputs)) = call.results.split_last().filter(|_| !labels.is_empty())
        else {
            return Ok(());
        };
        let grammar = self.emitter.selector.grammar;
        let holds = |place: Option<Place>| {
            if let Some(Place::Accumulator(id)) = place { grammar.nonterminal(id).holds } else { 0 }
        };
        let (end, keep) = (self.emitter.labels.fresh(), outputs.iter().map(|output| holds(output.1)).sum());
        for (number, label) in (0..).zip(labels.into_iter().chain(end.plus)) {
            self.write(Held::default(), keep, &[], |tiler| {
                let tile = tiler.selector.constant(body.variables[*variable].size, number);
                match *place {
                    Some(Place::Accumulator(result)) => Some(Root { tile, result, target: None }),
                    _ => tiler.storing(tile, tiler.scene.home(*variable)),
                }
            })?;
            jump(self.emitter, end, &mut self.items)?;
            self.items.push(Item::Label(label));
        }
        Ok(())
    }
}
