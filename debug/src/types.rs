//! The types of all the program's sources in one table, to which expressions add their own.

use crate::Program;
use rustc_hash::FxHashMap;
use std::ops::Index;
use tilecc_debug_info::{Kind, Type, TypeId};

pub struct Types {
    list: Vec<Type>,
    /// For each object and source, where its types start.
    firsts: Vec<Vec<TypeId>>,
    by_name: FxHashMap<String, TypeId>,
    pub int: TypeId,
    pub long: TypeId,
    pub double: TypeId,
    pub character: TypeId,
    /// An unsigned integer as wide as a pointer.
    pub word: TypeId,
    pub code: TypeId,
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.list[id as usize]
    }
}

impl Types {
    pub fn new(program: &Program) -> Types {
        let (list, firsts, by_name) = Default::default();
        let mut types =
            Types { list, firsts, by_name, int: 0, long: 0, double: 0, character: 0, word: 0, code: 0 };
        let layout = &program.machine.layout;
        let mut add =
            |name: &str, size: u8, kind| types.add(Type { name: name.into(), size: size.into(), kind });
        let void = add("void", 1, Kind::Void);
        let integers = [
            ("short", layout.short),
            ("int", layout.int),
            ("long", layout.long),
            ("long long", layout.long_long),
        ];
        let [_, int, _, long] = integers.map(|(name, scalar)| {
            add(&format!("unsigned {name}"), scalar.size, Kind::Integer { signed: false });
            add(name, scalar.size, Kind::Integer { signed: true })
        });
        add("unsigned", layout.int.size, Kind::Integer { signed: false });
        add("unsigned char", 1, Kind::Character { signed: false });
        add("float", 4, Kind::Float);
        (types.int, types.long, types.double, types.character, types.word, types.code) = (
            int,
            long,
            add("double", 8, Kind::Float),
            add("char", 1, Kind::Character { signed: layout.char_is_signed }),
            add("size_t", layout.pointer.size, Kind::Integer { signed: false }),
            add("void ()", 1, Kind::Function(void)),
        );
        for notes in &program.notes {
            let firsts = notes.sources.iter().map(|source| types.merge(&source.types)).collect();
            types.firsts.push(firsts);
        }
        types
    }

    fn merge(&mut self, types: &[Type]) -> TypeId {
        let first = self.list.len() as TypeId;
        for mut ty in types.iter().cloned() {
            match &mut ty.kind {
                Kind::Pointer(inner) | Kind::Array(inner, _) | Kind::Function(inner) => *inner += first,
                Kind::Record { fields, .. } => fields.iter_mut().for_each(|field| field.ty += first),
                _ => {}
            }
            self.add(ty);
        }
        first
    }

    fn add(&mut self, ty: Type) -> TypeId {
        if ty.size > 0 {
            self.by_name.entry(ty.name.clone()).or_insert(self.list.len() as TypeId);
        }
        self.list.push(ty);
        self.list.len() as TypeId - 1
    }

    pub fn of(&self, object: u32, source: u32, ty: TypeId) -> TypeId {
        self.firsts[object as usize][source as usize] + ty
    }

    pub fn named(&self, name: &str) -> Option<TypeId> {
        self.by_name.get(name).copied()
    }

    /// The definition of a struct that one source only names.
    pub fn completed(&self, id: TypeId) -> TypeId {
        Some(id).filter(|&id| self[id].size > 0).or(self.named(&self[id].name)).unwrap_or(id)
    }

    fn derived(&mut self, ty: Type) -> TypeId {
        let is_same = |&id: &TypeId| match (&self[id].kind, &ty.kind) {
            (Kind::Pointer(old), Kind::Pointer(new)) | (Kind::Array(old, _), Kind::Array(new, _)) => {
                old == new
            }
            _ => false,
        };
        self.named(&ty.name).filter(is_same).unwrap_or_else(|| {
            self.by_name.remove(&ty.name);
            self.add(ty)
        })
    }

    pub fn pointer_to(&mut self, target: TypeId) -> TypeId {
        let name = match (&self[target].kind, &self[target].name) {
            (Kind::Array(..) | Kind::Function(_), name) if let Some(at) = name.find(['[', '(']) => {
                format!("{}(*){}", &name[..at], &name[at..])
            }
            (_, name) => format!("{name}{}*", if name.ends_with('*') { "" } else { " " }),
        };
        self.derived(Type { name, size: self[self.word].size, kind: Kind::Pointer(target) })
    }

    pub fn array_of(&mut self, element: TypeId, length: u64) -> TypeId {
        let (name, size) =
            (format!("{} [{length}]", self[element].name), self[element].size.saturating_mul(length));
        self.derived(Type { name, size, kind: Kind::Array(element, length) })
    }

    pub fn is_scalar(&self, id: TypeId) -> bool {
        !matches!(self[id].kind, Kind::Void | Kind::Array(..) | Kind::Record { .. } | Kind::Function(_))
    }

    pub fn is_signed(&self, id: TypeId) -> bool {
        matches!(
            self[id].kind,
            Kind::Character { signed: true }
                | Kind::Integer { signed: true }
                | Kind::Enum { signed: true, .. }
        )
    }

    pub fn enumerator(&self, name: &str) -> Option<(TypeId, i64)> {
        self.list.iter().zip(0..).find_map(|(ty, id)| match &ty.kind {
            Kind::Enum { constants, .. } => {
                Some((id, constants.iter().find(|constant| constant.0 == name)?.1))
            }
            _ => None,
        })
    }
}
