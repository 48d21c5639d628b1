//! Frames, and the modules and names that they point to.

use uuid::Uuid;

use crate::trace::{ModuleId, SymbolId};

/// A place in code. Processes that run the same module share its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub(crate) module: Option<ModuleId>,
    /// From the module's base if there is a module, else in the process.
    pub(crate) address: Option<u64>,
    /// The function, if the trace itself names it.
    pub(crate) symbol: Option<SymbolId>,
    /// `address` is where a call returns to, which can be the first byte of the next function.
    pub(crate) is_return: bool,
}

impl Frame {
    /// The module and the offset to look up in its debug information.
    pub(crate) fn lookup(&self) -> Option<(ModuleId, u64)> {
        Some((self.module?, self.address?.saturating_sub(self.is_return.into())))
    }
}

/// An executable, a library, a driver or a script.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Module {
    /// Without its folder.
    pub(crate) name: Box<str>,
    /// Of its image in memory; 0 if not known.
    pub(crate) size: u64,
    pub(crate) debug_id: Option<DebugId>,
}

/// Which PDB describes a module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DebugId {
    /// What follows the last slash of either kind. It is the trace's text, so it may be anything else.
    pub(crate) pdb_name: Box<str>,
    pub(crate) guid: Uuid,
    pub(crate) age: u32,
}

/// A function's name as the trace gives it, perhaps mangled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol {
    pub(crate) name: Box<str>,
    /// For code that was compiled at run time, and so lies in no image.
    pub(crate) module: Option<ModuleId>,
}
