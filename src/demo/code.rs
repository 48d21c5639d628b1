//! The functions that the samples lie in. Their names are invented.
//!
//! An ETL file names code through PDBs, or through the .NET runtime's records of methods. The demo comes
//! with no PDB, so it has such a record for every function, as no real trace has for native code.

use super::etl::{Descriptor, Event, EventContext, Payload, Record};
use super::modules::Module;
use super::providers::{DOTNET_RUNDOWN, INFORMATIONAL};

const FUNCTION_SIZE: u64 = 0x100;
const HEADERS_SIZE: u64 = 0x1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Function {
    start: u64,
    name: &'static str,
}

impl Function {
    /// Its place in the module follows from its name.
    pub(super) fn new(module: Module, name: &'static str) -> Self {
        let hash = name.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(131).wrapping_add(byte.into()));
        let places = (module.size() - HEADERS_SIZE) / FUNCTION_SIZE;
        Self { start: module.base + HEADERS_SIZE + hash % places * FUNCTION_SIZE, name }
    }

    /// Never its first byte, which as a return address would be the function's before it.
    pub(super) fn address(self, offset: u8) -> u64 {
        self.start + u64::from(offset.max(1))
    }
}

/// The rundown's MethodDCEndVerbose.
impl Record for Function {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        let (module, token, flags, runtime) = (0, 0, 0, 0);
        let place = Payload::default().u64s(&[self.start, module, self.start]).u32s(&[
            FUNCTION_SIZE as u32,
            token,
            flags,
        ]);
        let payload = &place.wstr("").wstr(self.name).wstr("void ()").u16(runtime);
        let descriptor = Descriptor {
            id: 144,
            version: 1,
            level: INFORMATIONAL,
            opcode: 40,
            task: 1,
            keywords: 0x30,
            channel: 0,
        };
        Event { provider: DOTNET_RUNDOWN.guid, descriptor, payload, ..Event::default() }.encode(origin, out)
    }
}
