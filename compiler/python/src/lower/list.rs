//! Making lists and strings, and reaching their elements.

use super::Body;
use super::layout::{CHARACTERS, CLAIM, TAG_OFFSET};
use super::operand::Operand;
use crate::kinds::Kinds;
use crate::tree::{ExpressionId, Form};
use tilecc_ir::{BinaryOp, Condition, Type, Value, Wrap};

/// A longer list starts as a copy of its constant elements, and gets the others one by one.
const SHORT_LIST: usize = 6;

impl Body<'_> {
    pub fn string(&mut self, text: &[u8]) -> Operand {
        let mut image = self.layout.image(text.len(), CHARACTERS);
        image[self.layout.header_size() as usize..][..text.len()].copy_from_slice(text);
        let address = self.constant(image);
        self.known(Kinds::STRING, address)
    }

    pub fn list(&mut self, id: ExpressionId, elements: &[ExpressionId]) -> Operand {
        let shape = self.version.expressions[id].elements;
        let address = match elements.len() {
            // Lists keep their length, so no program can tell two empty ones apart.
            0 => self.constant(self.layout.image(0, Kinds::NOTHING)),
            1..=SHORT_LIST => self.holding(|this| {
                let values: Vec<Operand> =
                    elements.iter().map(|&element| this.held(element, id + 1)).collect();
                let list = this.allocate(elements.len(), shape);
                values
                    .into_iter()
                    .enumerate()
                    .for_each(|(index, value)| this.fill(list, index, shape, value));
                list
            }),
            _ => self.holding(|this| this.long_list(elements, shape)),
        };
        self.known(Kinds::LIST, address)
    }

    fn long_list(&mut self, elements: &[ExpressionId], shape: Kinds) -> Value {
        let (layout, mut computed) = (self.layout, Vec::new());
        let width = layout.element_size(shape);
        let mut image = vec![0; elements.len() * width as usize];
        for (index, &element) in elements.iter().enumerate() {
            let bits = match *self.function.form(element) {
                Form::None => 0,
                Form::Boolean(value) => value.into(),
                Form::Integer(value) => value as u64,
                _ => {
                    computed.push((index, element));
                    continue;
                }
            };
            layout.write(&mut image, index as u64 * width, layout.element(shape).ty, bits);
            if shape.is_mixed() {
                let tag = self.version.expressions[element].kinds.0;
                layout.write(&mut image, index as u64 * width + TAG_OFFSET, Type::I8, tag.into());
            }
        }
        let (size, list) = (image.len() as u64, self.allocate(elements.len(), shape));
        let (to, from) = (self.code.offset(list, layout.header_size() as i64), self.constant(image));
        self.code.copy_bytes(to, from, size, layout.unit as u32);
        if !computed.is_empty() {
            let value = self.known(Kinds::LIST, list);
            self.hold(value);
        }
        for (index, element) in computed {
            let value = self.expression(element);
            self.fill(list, index, shape, value);
        }
        list
    }

    fn allocate(&mut self, length: usize, shape: Kinds) -> Value {
        let layout = self.layout;
        let arguments = [self.word(layout.object_size(length, shape)), self.line()];
        let object = self.runtime("__py_allocate", &arguments, Some(layout.word));
        for (offset, access, number) in [
            (0, layout.length_field(), length as i64),
            (layout.shape_offset(), layout.header_field(Type::I8), shape.0.into()),
            (layout.link_offset(), layout.header_field(layout.word), 0),
        ] {
            let (address, value) =
                (self.code.offset(object, offset as i64), self.code.integer(access.ty, number));
            self.code.store(address, value, access);
        }
        object
    }

    fn fill(&mut self, list: Value, index: usize, shape: Kinds, value: Operand) {
        let index = self.word(index as u64);
        let address = self.address_in(list, index, shape);
        self.store_element(address, shape, value);
    }

    pub fn range(&mut self, id: ExpressionId, bounds: &[ExpressionId]) -> Operand {
        let bounds @ [start, _, step] = self.range_bounds(bounds);
        let shape = self.word(self.version.expressions[id].elements.0.into());
        let arguments = [start, step, self.range_length(bounds), shape, self.line()];
        let list = self.runtime("__py_range", &arguments, Some(self.layout.word));
        self.known(Kinds::LIST, list)
    }

    pub fn blank(&mut self, id: ExpressionId, length: ExpressionId) -> Operand {
        let bounds = self.range_bounds(&[length]);
        let shape = self.word(self.version.expressions[id].elements.0.into());
        let arguments = [self.range_length(bounds), shape, self.line()];
        let list = self.runtime("__py_blank", &arguments, Some(self.layout.word));
        self.known(Kinds::LIST, list)
    }

    /// The sum of two objects.
    pub fn join(&mut self, id: ExpressionId, [left, right]: [Value; 2], shape: Kinds) -> Value {
        let (shape, line, word) = (self.word(shape.0.into()), self.line(), Some(self.layout.word));
        let claim = match *self.function.form(id) {
            Form::Append(variable, _) => self.homes[variable].claim,
            _ => None,
        };
        let Some(claim) = claim else { return self.runtime("__py_join", &[left, right, shape, line], word) };
        let arguments = [left, right, shape, line, self.code.load(claim, CLAIM)];
        let (sum, epoch) = (self.runtime("__py_append", &arguments, word), self.import("__py_epoch"));
        let epoch = self.code.load(epoch, CLAIM);
        self.code.store(claim, epoch, CLAIM);
        sum
    }

    pub fn length(&mut self, object: Value, ty: Type) -> Value {
        let length = self.code.load(object, self.layout.length_field());
        self.code.resize(length, ty, false)
    }

    /// The address of `list[index]`, after all the checks.
    pub fn element_address(&mut self, list: Operand, index: Operand, shape: Kinds) -> Value {
        let list = self.require(list, Kinds::LIST, "only a list can be indexed").bits;
        let index = self.require(index, Kinds::INTEGER, "an index must be an integer").bits;
        let length = self.length(list, Type::I64);
        let is_inside = self.test(Condition::ULt, index, length);
        self.check(is_inside, "index out of range");
        let index = self.code.resize(index, self.layout.word, false);
        self.address_in(list, index, shape)
    }

    pub fn address_in(&mut self, list: Value, index: Value, shape: Kinds) -> Value {
        let width = self.word(self.layout.element_size(shape));
        let offset = self.code.binary_with(BinaryOp::Mul, index, width, Wrap::NO_UNSIGNED);
        let elements = self.code.offset(list, self.layout.header_size() as i64);
        self.code.binary(BinaryOp::Add, elements, offset)
    }

    pub fn load_element(&mut self, address: Value, shape: Kinds) -> Operand {
        let bits = self.code.load(address, self.layout.element(shape));
        let mut value = self.known(shape, bits);
        if shape.is_mixed() {
            let address = self.code.offset(address, TAG_OFFSET as i64);
            let tag = self.code.load(address, self.layout.element_tag(shape));
            value.tag = self.code.resize(tag, self.layout.word, false);
        }
        self.convert(value, shape)
    }

    pub fn store_element(&mut self, address: Value, shape: Kinds, value: Operand) {
        let access = self.layout.element(shape);
        let bits = self.code.resize(value.bits, access.ty, false);
        self.code.store(address, bits, access);
        if shape.is_mixed() {
            let address = self.code.offset(address, TAG_OFFSET as i64);
            let tag = self.code.resize(value.tag, Type::I8, false);
            self.code.store(address, tag, self.layout.element_tag(shape));
        }
    }
}
