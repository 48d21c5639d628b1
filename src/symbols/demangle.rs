//! Mangled names as people write them. Parameters are left out, as for every other function name,
//! so the overloads of a function count as one.

use std::fmt::{self, Write};

use cpp_demangle::{BorrowedSymbol, DemangleOptions};
use msvc_demangler::DemangleFlags;

/// A few hundred bytes of back-references can stand for gigabytes of text.
const MAX_DEMANGLED: usize = 1 << 14;

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_DEMANGLED { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

pub(super) fn is_mangled(name: &str) -> bool {
    ["_Z", "__Z", "_R", "__R", "?"].iter().any(|start| name.starts_with(start))
        // `??` is what tools print for a frame that they cannot name.
        && (!name.starts_with('?') || name.contains('@'))
}

/// `None` if the name is not mangled, or cannot be understood. Call it only in the worker:
/// `msvc_demangler` has no limit on its depth or memory.
pub(super) fn demangle(name: &str) -> Option<String> {
    if !is_mangled(name) {
        return None;
    }
    let mut text = Bounded(String::new());
    if name.starts_with('?') {
        let flags = DemangleFlags::NAME_ONLY | DemangleFlags::NO_CLASS_TYPE | DemangleFlags::HUG_TYPE;
        text.write_str(&msvc_demangler::demangle(name, flags).ok()?).ok()?;
        return Some(text.0);
    }
    // ELF adds `@plt` or a version, as in `@@GLIBCXX_3.4`.
    let (symbol, suffix) = name.split_at(name.find('@').unwrap_or(name.len()));
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        write!(text, "{rust:#}").ok()?;
    } else {
        // A compiler's `.cold` or `.isra.0` marks a part or a copy of the same function.
        let symbol = BorrowedSymbol::new(symbol.split('.').next()?.as_bytes()).ok()?;
        symbol.structured_demangle(&mut text, &DemangleOptions::new().no_params().no_return_type()).ok()?;
    }
    Some(text.0 + suffix)
}

/// A name from a PDB. 32-bit C functions are public as `_name@BYTES` or `@name@BYTES`.
pub(super) fn undecorate(name: String) -> String {
    let stdcall = name.strip_prefix(['_', '@']).and_then(|rest| rest.split_once('@'));
    match stdcall {
        Some((plain, bytes)) if bytes.parse::<u16>().is_ok() => plain.to_owned(),
        _ => demangle(&name).unwrap_or(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_scheme_gives_the_name_without_parameters() {
        for (mangled, plain) in [
            ("?total@Cart@shop@@QEAAHH@Z", "shop::Cart::total"),
            ("??$largest@VItem@shop@@@@YAXXZ", "largest<shop::Item>"),
            ("_ZN4shop4Cart5totalEi", "shop::Cart::total"),
            ("__ZN4shop4Cart5totalEi", "shop::Cart::total"),
            ("_Z7largestIiET_S0_S0_", "largest<int>"),
            ("_ZN4shop4Cart5totalEi.isra.0.cold", "shop::Cart::total"),
            ("_Znwm@plt", "operator new@plt"),
            ("_ZN4shop4cart5total17h0123456789abcdefE", "shop::cart::total"),
            ("_ZN4shop4cart5total17h0123456789abcdefE.llvm.123", "shop::cart::total"),
            ("_RNvNtCs1234_4shop4cart5total", "shop::cart::total"),
            ("_Checkout@8", "Checkout"),
            ("@Checkout@12", "Checkout"),
        ] {
            assert_eq!(undecorate(mangled.to_owned()), plain);
        }
    }

    #[test]
    fn other_names_stay_as_they_are() {
        for name in
            ["main", "i", "??", "?", "_Z", "_Reset", "_start", "_ZN4shop", "?@", "memcpy@plt", "ZN1aE"]
        {
            assert_eq!(undecorate(name.to_owned()), name);
        }
    }
}
