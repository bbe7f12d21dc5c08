//! From a region to host code, through Cranelift.
//!
//! One value flows from block to block: the frame, which is the anchor as a host pointer. The fuel is in the
//! pinned register, and guest registers stay in memory. Every host address is a constant, so the code needs no linking.
//! The lifter has done the optimizing, and Cranelift only selects instructions and registers.

mod values;

use super::ir::{Anchor, Arg, End};
use super::model::{self, Model};
use super::native::{
    CHECK_FAILED, FRAME, FUEL, INDIRECT_CALLS, LEAVING, NEEDS_STEP, NO_REASON, REASON, TOO_DEEP,
    UNKNOWN_TARGET,
};
use super::region::{Plan, Region};
use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, InstBuilder, JumpTableData, MemFlagsData, SigRef, Signature, Value,
};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use values::Values;

const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

/// Up to so many entries are found by comparing, and more by a table of at most this length.
const FEW_ENTRIES: usize = 4;
const LONGEST_TABLE: u64 = 1 << 24;

/// Host addresses, and what the code has to keep track of.
pub struct Settings {
    pub model: Model,
    pub memory: u64,
    pub code_map: u64,
    pub registers: u64,
    pub indirect: u64,
    pub runner: u64,
    pub resume: u64,
    pub after_miss: u64,
    pub stack_limit: u64,
    pub checks_fuel: bool,
    pub counts_cycles: bool,
    pub counts_accesses: bool,
}

pub struct Function {
    pub bytes: Vec<u8>,
    /// Data whose address is in the code.
    pub table: Box<[u16]>,
}

pub struct Compiler {
    isa: OwnedTargetIsa,
    context: Context,
}

fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    let words = |count| vec![AbiParam::new(I64); count];
    Signature { params: words(parameters), returns: words(results), call_conv: convention }
}

impl Compiler {
    pub fn new() -> Option<Compiler> {
        let mut flags = settings::builder();
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        flags.set("unwind_info", "false").ok()?;
        flags.set("enable_pinned_reg", "true").ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        Some(Compiler { isa, context: Context::new() })
    }

    fn compile(
        &mut self,
        settings: &Settings,
        own: Signature,
        body: impl FnOnce(&mut Builder, &[Value]) -> Box<[u16]>,
    ) -> Option<Function> {
        self.context.clear();
        let (function, count) = (&mut self.context.func, own.params.len());
        function.signature = own;
        let guest = function.import_signature(signature(CallConv::Tail, 2, 2));
        let mut builder = Builder { at: FuncCursor::new(function), settings, guest, is_cold: false };
        let first = builder.block(count);
        builder.start(first);
        let parameters = builder.at.func.dfg.block_params(first).to_vec();
        let table = body(&mut builder, &parameters);
        let compiled = self.context.compile(&*self.isa, &mut Default::default());
        debug_assert!(compiled.is_ok(), "{:?}", compiled.err());
        let compiled = compiled.ok().filter(|compiled| compiled.buffer.relocs().is_empty())?;
        Some(Function { bytes: compiled.code_buffer().into(), table })
    }

    /// The way in from Rust; the function that has no entries; and the way to `resume`.
    pub fn helpers(&mut self, settings: &Settings) -> Option<[Function; 3]> {
        let host = self.isa.default_call_conv();
        let enter = self.compile(settings, signature(host, 3, 1), |builder, parameters| {
            let callers = builder.at.ins().get_pinned_reg(I64);
            let frame = builder.load_state();
            let [pc, frame] = builder.call(builder.guest, parameters[0], &[parameters[1], frame]);
            builder.store_state(frame);
            builder.at.ins().set_pinned_reg(callers);
            builder.at.ins().return_(&[pc]);
            Box::default()
        });
        let identity = self.compile(settings, signature(CallConv::Tail, 2, 2), |builder, parameters| {
            builder.at.ins().return_(parameters);
            Box::default()
        });
        let after_miss = self.compile(settings, signature(CallConv::Tail, 3, 2), |builder, parameters| {
            builder.store_state(parameters[1]);
            let callback = builder.at.func.import_signature(signature(host, 3, 1));
            let (resume, runner) = (builder.number(settings.resume), builder.number(settings.runner));
            let [pc] = builder.call(callback, resume, &[runner, parameters[0], parameters[2]]);
            let frame = builder.load_state();
            builder.at.ins().return_(&[pc, frame]);
            Box::default()
        });
        Some([enter?, identity?, after_miss?])
    }

    pub fn region(&mut self, region: &Region, settings: &Settings) -> Option<Function> {
        self.compile(settings, signature(CallConv::Tail, 2, 2), |builder, parameters| {
            let bodies = region.members.iter().map(|_| builder.block(1)).collect();
            let (checks, shared) =
                (vec![None; region.members.len()], [builder.block(3), builder.block(2), builder.block(2)]);
            let after_miss = builder.at.func.import_signature(signature(CallConv::Tail, 3, 2));
            let [dispatch, leave, finish] = shared;
            Emitter {
                builder,
                region,
                plan: region.plan(),
                bodies,
                checks,
                dispatch,
                leave,
                finish,
                after_miss,
            }
            .function(parameters)
        })
    }
}

/// The frame, as the arguments of a block.
type State = [Value; 1];

struct Builder<'a> {
    at: FuncCursor<'a>,
    settings: &'a Settings,
    guest: SigRef,
    /// New blocks are seldom run, and go to the end of the function.
    is_cold: bool,
}

fn arguments(values: &[Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}

impl Builder<'_> {
    fn block(&mut self, parameters: usize) -> Block {
        let block = self.at.func.dfg.make_block();
        (0..parameters).for_each(|_| _ = self.at.func.dfg.append_block_param(block, I64));
        block
    }

    fn start(&mut self, block: Block) {
        self.at.func.layout.append_block(block);
        self.at.goto_bottom(block);
        if self.is_cold {
            self.at.func.layout.set_cold(block);
        }
    }

    fn start_with<const N: usize>(&mut self, block: Block) -> [Value; N] {
        self.start(block);
        std::array::from_fn(|index| self.at.func.dfg.block_params(block)[index])
    }

    /// Fills a new block that is seldom run, and comes back.
    fn cold(&mut self, body: impl FnOnce(&mut Self)) -> Block {
        let (block, position) = (self.block(0), self.at.position());
        self.start(block);
        self.at.func.layout.set_cold(block);
        body(self);
        self.at.set_position(position);
        block
    }

    fn jump(&mut self, to: Block, values: &[Value]) {
        self.at.ins().jump(to, &arguments(values));
    }

    /// Goes on in a new block if the condition is zero.
    fn jump_if(&mut self, condition: Value, to: Block, values: &[Value]) {
        let next = self.block(0);
        self.at.ins().brif(condition, to, &arguments(values), next, &[]);
        self.start(next);
    }

    fn number(&mut self, number: u64) -> Value {
        self.at.ins().iconst(I64, number as i64)
    }

    fn add(&mut self, value: Value, number: u64) -> Value {
        if number == 0 { value } else { self.at.ins().iadd_imm_s(value, number as i64) }
    }

    fn compare(&mut self, condition: IntCC, value: Value, number: u64) -> Value {
        self.at.ins().icmp_imm_s(condition, value, number as i64)
    }

    fn call<const N: usize>(&mut self, signature: SigRef, callee: Value, values: &[Value]) -> [Value; N] {
        let call = self.at.ins().call_indirect(signature, callee, values);
        std::array::from_fn(|index| self.at.func.dfg.inst_results(call)[index])
    }

    fn word(&mut self, word: u32) -> Value {
        self.number(self.settings.registers + 8 * self.settings.model.extra(word) as u64)
    }

    fn store_word(&mut self, word: u32, value: Value) {
        let address = self.word(word);
        self.at.ins().store(FLAGS, value, address, 0);
    }

    /// Takes up the fuel, and returns the frame.
    fn load_state(&mut self) -> Value {
        let [frame, fuel] = [FRAME, FUEL].map(|word| {
            let address = self.word(word);
            self.at.ins().load(I64, MemFlagsData::new(), address, 0)
        });
        self.at.ins().set_pinned_reg(fuel);
        frame
    }

    fn store_state(&mut self, frame: Value) {
        let fuel = self.at.ins().get_pinned_reg(I64);
        self.store_word(FRAME, frame);
        self.store_word(FUEL, fuel);
    }

    /// What to add to a guest's address to get the host's.
    fn bias(&self) -> u64 {
        self.settings.memory.wrapping_sub(self.settings.model.start)
    }
}

struct Emitter<'a, 'b> {
    builder: &'b mut Builder<'a>,
    region: &'b Region,
    plan: Plan,
    /// For each member: its code, and the checks of its frame and fuel that lead there. Both take a `State`.
    bodies: Vec<Block>,
    checks: Vec<Option<Block>>,
    /// Takes a guest address, a `State`, and the reason to give if the address is no entry.
    dispatch: Block,
    /// Takes a reason and a `State`.
    leave: Block,
    /// Takes a guest address and a `State`, and returns them.
    finish: Block,
    after_miss: SigRef,
}

impl Emitter<'_, '_> {
    fn function(mut self, parameters: &[Value]) -> Box<[u16]> {
        let &[pc, frame] = parameters else { return Box::default() };
        if self.region.members.iter().any(|member| member.code.returns_to.is_some()) {
            let (leave, builder) = (self.leave, &mut *self.builder);
            let too_deep = builder.cold(|builder| {
                let register = builder
                    .number(builder.settings.registers + 8 * builder.settings.model.machine.isa.pc.0 as u64);
                builder.at.ins().store(FLAGS, pc, register, 0);
                let reason = builder.number(TOO_DEEP);
                builder.jump(leave, &[reason, frame]);
            });
            let pointer = builder.at.ins().get_stack_pointer(I64);
            let is_deep = builder.compare(IntCC::UnsignedLessThan, pointer, builder.settings.stack_limit);
            builder.jump_if(is_deep, too_deep, &[]);
        }
        let (root, dispatch) = (self.checked(0), self.dispatch);
        let elsewhere = self.builder.cold(|builder| {
            let reason = builder.number(NO_REASON);
            builder.jump(dispatch, &[pc, frame, reason]);
        });
        let is_root = self.builder.compare(IntCC::Equal, pc, self.region.members[0].code.address);
        self.builder.at.ins().brif(is_root, root, &arguments(&[frame]), elsewhere, &[]);

        (0..self.bodies.len()).for_each(|member| self.body(member));
        let is_inner: Vec<_> = self.checks.iter().map(Option::is_some).collect();
        let table = self.dispatcher();
        let is_seldom_entered = self.builder.is_cold;
        for (member, is_inner) in is_inner.into_iter().enumerate() {
            self.builder.is_cold = self.plan.is_rare[member] || is_seldom_entered && !is_inner;
            self.check(member);
        }
        self.builder.is_cold = true;
        let builder = &mut *self.builder;
        let [reason, frame] = builder.start_with(self.leave);

        builder.store_word(REASON, reason);
        let leaving = builder.number(LEAVING);
        builder.jump(self.finish, &[leaving, frame]);
        let results: [Value; 2] = builder.start_with(self.finish);
        builder.at.ins().return_(&results);
        table
    }

    fn checked(&mut self, member: usize) -> Block {
        if self.plan.frame(member).is_none() && !self.builder.settings.checks_fuel {
            return self.bodies[member];
        }
        *self.checks[member].get_or_insert_with(|| self.builder.block(1))
    }

    fn reason(&self, member: usize, kind: u64) -> u64 {
        self.region.members[member].number << 16 | kind
    }

    fn exit(&mut self, member: usize, kind: u64, [frame]: State) -> Block {
        let (reason, leave) = (self.reason(member, kind), self.leave);
        self.builder.cold(|builder| {
            let reason = builder.number(reason);
            builder.jump(leave, &[reason, frame]);
        })
    }

    fn check(&mut self, member: usize) {
        let Some(block) = self.checks[member] else { return };
        let state @ [frame] = self.builder.start_with(block);
        let failed = self.exit(member, CHECK_FAILED, state);
        let (settings, builder) = (self.builder.settings, &mut *self.builder);
        if settings.checks_fuel {
            let fuel = builder.at.ins().get_pinned_reg(I64);
            let is_short = builder.compare(IntCC::UnsignedLessThan, fuel, self.plan.fuel[member]);
            builder.jump_if(is_short, failed, &[]);
        }
        let Some(own) = self.plan.frame(member) else { return builder.jump(self.bodies[member], &state) };
        let (lowest, count) = settings.model.sound_anchors(Some(own));
        let above = builder.add(frame, settings.memory.wrapping_add(lowest).wrapping_neg());
        let is_sound = builder.compare(IntCC::UnsignedLessThan, above, count);
        builder.at.ins().brif(is_sound, self.bodies[member], &arguments(&state), failed, &[]);
    }

    fn dispatcher(&mut self) -> Box<[u16]> {
        self.builder.is_cold = !self.region.members.iter().any(|member| member.switches);
        let [pc, frame, reason] = self.builder.start_with(self.dispatch);
        let members = self.region.members.iter().enumerate().filter(|(_, member)| member.is_entry);
        let entries: Vec<_> =
            members.map(|(index, member)| (member.code.address, self.checked(index))).collect();
        let (finish, builder) = (self.finish, &mut *self.builder);
        let missed = builder.cold(|builder| {
            builder.store_word(REASON, reason);
            builder.jump(finish, &[pc, frame]);
        });
        let addresses = entries.iter().map(|entry| entry.0);
        let (first, last) = (addresses.clone().min().unwrap_or(0), addresses.max().unwrap_or(0));
        if entries.len() <= FEW_ENTRIES || last - first >= LONGEST_TABLE {
            for (address, block) in entries {
                let is_it = builder.compare(IntCC::Equal, pc, address);
                builder.jump_if(is_it, block, &[frame]);
            }
            builder.jump(missed, &[]);
            return Box::default();
        }
        let mut table = vec![0; (last - first + 1) as usize].into_boxed_slice();
        let mut calls = vec![builder.at.func.dfg.block_call(missed, &[])];
        for (address, block) in entries {
            table[(address - first) as usize] = calls.len() as u16;
            calls.push(builder.at.func.dfg.block_call(block, &arguments(&[frame])));
        }
        let offset = builder.add(pc, first.wrapping_neg());
        let is_outside = builder.compare(IntCC::UnsignedGreaterThan, offset, last - first);
        builder.jump_if(is_outside, missed, &[]);
        let (start, doubled) = (
            builder.number(table.as_ptr().expose_provenance() as u64),
            builder.at.ins().ishl_imm_u(offset, 1),
        );
        let address = builder.at.ins().iadd(start, doubled);
        let index = builder.at.ins().uload16(I32, FLAGS, address, 0);
        let default = builder.at.func.dfg.block_call(missed, &[]);
        let jumps = builder.at.func.create_jump_table(JumpTableData::new(default, &calls));
        builder.at.ins().br_table(index, jumps);
        table
    }

    /// The block that continues at a known address, and its arguments.
    fn way_to(&mut self, from: usize, address: u64, state @ [frame]: State) -> (Block, Vec<BlockArg>) {
        let (region, finish) = (self.region, self.finish);
        let Some(to) = region.find(address) else {
            let block = self.builder.cold(|builder| {
                let pc = builder.number(address);
                builder.jump(finish, &[pc, frame]);
            });
            return (block, Vec::new());
        };
        let needs_fuel = self.builder.settings.checks_fuel && region.goes_back(from, to);
        let is_covered = region.members[from].code.returns_to.is_none()
            && self.plan.keeps_frame(region, from, to)
            && !needs_fuel;
        (if is_covered { self.bodies[to] } else { self.checked(to) }, arguments(&state))
    }

    fn body(&mut self, member: usize) {
        let (region, settings) = (self.region, self.builder.settings);
        let code = &*region.members[member].code;
        self.builder.is_cold = self.plan.is_rare[member];
        let state @ [frame] = self.builder.start_with(self.bodies[member]);
        let mut values = Values::new(code, frame);
        let mut exits = vec![None; code.exits.len()];
        for (index, uses) in code.uses().into_iter().enumerate() {
            let is_live = uses > 0 || code.ops[index].has_effect();
            if let Some((fails, exit)) = is_live.then(|| values.emit(self.builder, index)).flatten() {
                let block =
                    *exits[exit as usize].get_or_insert_with(|| self.exit(member, exit as u64, state));
                self.builder.jump_if(fails, block, &[]);
                if let Some(hits) = values.hits_window(self.builder, index) {
                    self.builder.jump_if(hits, block, &[]);
                }
            }
        }

        let builder = &mut *self.builder;
        let counted = [
            (model::CYCLES, code.counts.cycles, settings.counts_cycles && !settings.model.is_uniform),
            (model::LOADS, code.counts.loads, settings.counts_accesses),
            (model::STORES, code.counts.stores, settings.counts_accesses),
        ];
        for (word, amount, _) in
            counted.into_iter().filter(|&(_, amount, is_wanted)| is_wanted && amount != 0)
        {
            let (registers, offset) = (values.registers(builder), 8 * settings.model.extra(word) as i32);
            let old = builder.at.ins().load(I64, MemFlagsData::trusted(), registers, offset);
            let new = builder.add(old, amount);
            builder.at.ins().store(MemFlagsData::trusted(), new, registers, offset);
        }
        if settings.counts_cycles {
            let fuel = builder.at.ins().get_pinned_reg(I64);
            let fuel = builder.add(fuel, code.counts.instructions.wrapping_neg());
            builder.at.ins().set_pinned_reg(fuel);
        }
        let frame = match code.anchor {
            Anchor::MovesBy(distance) => builder.add(frame, distance as u64),
            Anchor::Becomes(anchor) => {
                let anchor = values.get(builder, anchor);
                builder.add(anchor, builder.bias())
            }
        };
        let state = [frame];
        match (code.end, code.returns_to) {
            (End::Step(_), _) => {
                let exit = self.exit(member, NEEDS_STEP, state);
                self.builder.jump(exit, &[]);
            }
            (End::Branch(condition, targets), _) => {
                let condition = values.condition(builder, condition);
                let [yes, no] = targets.map(|address| self.way_to(member, address, state));
                self.builder.at.ins().brif(condition, yes.0, &yes.1, no.0, &no.1);
            }
            (End::Jump(target), Some(next)) => {
                let target = values.get(builder, target);
                self.call(member, target, next, state);
            }
            (End::Jump(Arg::Number(address)), None) => {
                let (block, values) = self.way_to(member, address, state);
                self.builder.at.ins().jump(block, &values);
            }
            (End::Jump(target), None) if region.members[member].switches => {
                let (target, reason) = (values.get(builder, target), self.reason(member, UNKNOWN_TARGET));
                let reason = self.builder.number(reason);
                self.builder.jump(self.dispatch, &[target, frame, reason]);
            }
            (End::Jump(target), None) => {
                let target = values.get(builder, target);
                builder.at.ins().return_(&[target, frame]);
            }
        }
    }

    fn call(&mut self, member: usize, target: Value, next: u64, [frame]: State) {
        let (builder, finish, after_miss) = (&mut *self.builder, self.finish, self.after_miss);
        let cell = match self.region.members[member].callee {
            0 => {
                let index = builder.at.ins().band_imm_u(target, INDIRECT_CALLS as i64 - 1);
                let offset = builder.at.ins().ishl_imm_u(index, 3);
                builder.add(offset, builder.settings.indirect)
            }
            cell => builder.number(cell),
        };
        let callee = builder.at.ins().load(I64, FLAGS, cell, 0);
        let [pc, frame] = builder.call(builder.guest, callee, &[target, frame]);
        let returned = builder.block(1);
        let missed = builder.cold(|builder| {
            let (helper, awaited) = (builder.number(builder.settings.after_miss), builder.number(next));
            let results @ [pc, frame] = builder.call(after_miss, helper, &[pc, frame, awaited]);
            let is_leaving = builder.compare(IntCC::Equal, pc, LEAVING);
            builder.at.ins().brif(is_leaving, finish, &arguments(&results), returned, &arguments(&[frame]));
        });
        let is_back = builder.compare(IntCC::Equal, pc, next);
        builder.at.ins().brif(is_back, returned, &arguments(&[frame]), missed, &[]);
        let state = builder.start_with(returned);
        let (block, values) = self.way_to(member, next, state);
        self.builder.at.ins().jump(block, &values);
    }
}
