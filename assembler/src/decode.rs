//! From bytes to instructions, for the disassembler and the emulator.

use smallvec::SmallVec;
use tilecc_machine::isa::{Instruction, Isa, Piece};
use tilecc_machine::meaning::mask;

pub struct Decoder {
    isa: Isa,
    /// The instructions that can start with each byte, those that need the fewest bytes to tell first.
    candidates: Vec<SmallVec<[&'static Instruction; 2]>>,
}

#[derive(Clone, Copy)]
pub struct Decoded {
    pub instruction: &'static Instruction,
    /// The bytes that have been fetched, with the first lowest.
    pub bits: u128,
    pub address: u64,
}

/// How many bytes hold the instruction's fixed bits.
#[inline]
fn telling_bytes(instruction: &Instruction) -> u8 {
    (128 - instruction.mask.leading_zeros()).div_ceil(8) as u8
}

impl Decoder {
    pub fn new(isa: &Isa) -> Decoder {
        let mut candidates = vec![SmallVec::<[&Instruction; 2]>::new(); 256];
        for instruction in isa.instructions {
            let (bits, free) = (instruction.bits as u8, !(instruction.mask as u8));
            // Every subset of the free bits.
            let subsets =
                std::iter::successors(Some(free), |&subset| subset.checked_sub(1).map(|less| less & free));
            subsets.for_each(|subset| candidates[(bits | subset) as usize].push(instruction));
        }
        candidates.iter_mut().for_each(|list| list.sort_by_key(|instruction| telling_bytes(instruction)));
        Decoder { isa: *isa, candidates }
    }

    /// Fetches, by offset and in order, no more bytes than it must: with `whole` all of the instruction's,
    /// and otherwise its early ones. Gives `None` for bytes that are no instruction.
    #[inline]
    pub fn decode<E>(
        &self,
        address: u64,
        whole: bool,
        mut fetch: impl FnMut(u8) -> Result<u8, E>,
    ) -> Result<Option<Decoded>, E> {
        let (mut bits, mut fetched) = (fetch(0)? as u128, 1);
        for &instruction in &self.candidates[bits as usize] {
            let mut fetch_to = |count: u8| {
                while fetched < count {
                    bits |= (fetch(fetched)? as u128) << (8 * fetched);
                    fetched += 1;
                }
                Ok(bits)
            };
            if fetch_to(telling_bytes(instruction))? & instruction.mask == instruction.bits {
                let bits = fetch_to(if whole { instruction.size } else { instruction.early })?;
                let decoded = Decoded { instruction, bits, address };
                return Ok(self.names_registers(&decoded).then_some(decoded));
            }
        }
        Ok(None)
    }

    /// Decodes the start of `bytes`.
    #[inline(always)]
    pub fn decode_slice(&self, address: u64, bytes: &[u8]) -> Option<Decoded> {
        let Some(&window) = bytes.first_chunk() else {
            return self
                .decode(address, true, |offset| bytes.get(offset as usize).copied().ok_or(()))
                .ok()?;
        };
        let (bits, mut candidates) =
            (u128::from_le_bytes(window), self.candidates[window[0] as usize].iter());
        let &instruction = candidates.find(|instruction| bits & instruction.mask == instruction.bits)?;
        let decoded =
            Decoded { instruction, bits: bits & u128::MAX >> (128 - 8 * instruction.size), address };
        (self.isa.classes.is_empty() || self.names_registers(&decoded)).then_some(decoded)
    }

    /// A field can have more values than its class has registers.
    fn names_registers(&self, decoded: &Decoded) -> bool {
        self.isa.operation(decoded.instruction.operation).holes().enumerate().all(
            |(index, hole)| match hole {
                Piece::Register(class) => {
                    (decoded.operand(index) as usize) < self.isa.class(class).members.len()
                }
                _ => true,
            },
        )
    }

    /// The instruction as assembly. `name` may give a label for an address that it counts from its own.
    pub fn text(&self, decoded: &Decoded, name: impl Fn(u64) -> Option<String>) -> String {
        let number = |index: usize, out: &mut String| {
            let (value, is_target) = (decoded.operand(index), decoded.instruction.fields[index].here != 0);
            let address = value as u64 & mask(self.isa.word_bits as u32);
            *out += &match value {
                _ if is_target => name(address).unwrap_or_else(|| format!("{address:#x}")),
                -4095..=255 => value.to_string(),
                _ => format!("{address:#x}"),
            };
        };
        let mut text = String::new();
        tilecc_syntax::write_instruction(
            &self.isa,
            decoded.instruction.operation,
            |index| decoded.operand(index),
            number,
            &mut text,
        );
        text
    }
}

impl Decoded {
    pub fn operands(&self) -> SmallVec<[i64; 4]> {
        (0..self.instruction.fields.len()).map(|index| self.operand(index)).collect()
    }

    /// Which operand is an address that counts from the instruction's own.
    pub fn relative_operand(&self) -> Option<usize> {
        self.instruction.fields.iter().position(|field| field.here != 0)
    }

    /// Whether the assembler gives these very bits for the instruction's text.
    pub fn is_usual(&self, isa: &Isa) -> bool {
        let (operands, mut bytes) = (self.operands(), Vec::new());
        let form = isa.select(self.instruction.operation, &operands, self.address);
        form.inspect(|form| isa.encode(form, &operands, self.address, &mut bytes));
        bytes == self.bits.to_le_bytes()[..self.instruction.size as usize]
    }

    #[inline]
    pub fn operand(&self, index: usize) -> i64 {
        self.instruction.fields[index].decode(self.bits, self.address)
    }
}
